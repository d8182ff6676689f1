openapi: 3.1.0
info:
  title: TAC consumer
  version: "1"
  description: |
    Signed messages need no token. An answer is given only once it is on disk. After a 5xx status or a lost
    answer, sending a message again is safe. HEAD works wherever GET does.

    A message travels as an envelope, `{"<kind>":<body>,"signature":"<hex>"}`, in canonical JSON: on one line, with
    keys sorted bytewise, no white space, no null, plain decimal integers, and only `"` and `\` escaped. The signature
    is over the body's `schema`, a zero byte, and the body in canonical JSON. ML-DSA is pure, with that `schema` as its
    context. A digest is SHA-384 and a public key its raw bytes, both in lower-case hex. An `event_id` is
    `<episode>:<visit>:<role>`, and episode n of a series is named `<series>#<n>`.
paths:
  /v1/grants:
    get:
      summary: Read the grants in force. The next snapshot needs a higher version.
      security: &either [{executor: []}, {admin: []}]
      responses:
        "200":
          description: The version and the snapshot
          content: {application/json: {schema: {$ref: "#/components/schemas/GrantsInForce"}}}
        default: &problem {$ref: "#/components/responses/Problem"}
    post:
      summary: Install a grants snapshot
      requestBody:
        description: One envelope, signed by the root
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/GrantsEnvelope"}}
          application/octet-stream: {}
      responses: &answers
        "200": {$ref: "#/components/responses/Answer", description: "installed, admitted, accepted or duplicate"}
        "409": {$ref: "#/components/responses/Answer", description: conflicting_duplicate}
        "408": {$ref: "#/components/responses/Problem", description: The body did not arrive in time}
        "400":
          description: Rejected as malformed, or the body was cut off
          content: {application/json: {schema: {anyOf: [$ref: "#/components/schemas/Answer", $ref: "#/components/schemas/Problem"]}}}
        "403":
          $ref: "#/components/responses/Answer"
          description: Rejected as unknown_key, key_disabled, key_mismatch, bad_signature, out_of_scope or agent_disabled
        "413": {$ref: "#/components/responses/Answer", description: Rejected as too_large}
        "422": {$ref: "#/components/responses/Answer", description: Rejected for any other reason}
        5XX: {$ref: "#/components/responses/Problem", description: "500 the store failed, 503 the queue is full"}
  /v1/plans:
    post:
      summary: Install a plan
      requestBody:
        description: One envelope, signed by the root
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/PlanEnvelope"}}
          application/octet-stream: {}
      responses: *answers
  /v1/series:
    post:
      summary: Install a standing plan
      requestBody:
        description: >-
          One envelope, signed by the root. What follows its line's end is kept in the log if it is the policy's text,
          whose SHA-384 is policy_digest.
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/SeriesEnvelope"}}
          application/octet-stream: {}
      responses: *answers
  /v1/series/{series}:
    get:
      summary: Read a series
      security: *either
      parameters: [{name: series, in: path, required: true, schema: {type: string}, description: Percent-encoded}]
      responses:
        "200":
          description: Its latest standing plan
          content: {application/json: {schema: {$ref: "#/components/schemas/SeriesInForce"}}}
        "404": {$ref: "#/components/responses/Problem", description: With the code unknown_series}
        default: *problem
  /v1/bindings:
    post:
      summary: Bind a proposal to a slot of a series
      requestBody:
        description: One envelope, signed by the series' ingress key
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/BindingEnvelope"}}
          application/octet-stream: {}
      responses: *answers
  /v1/requests:
    post:
      summary: Submit an agent's request, with its payload
      requestBody:
        description: >-
          The first line is the envelope, signed by the agent. All after that line's end (LF or CRLF) is the payload,
          of at most 16 MiB. The envelope alone has the empty payload.
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/RequestEnvelope"}}
          application/octet-stream: {}
      responses: *answers
  /v1/receipts:
    post:
      summary: Submit an observer's receipt, with its payload
      requestBody:
        description: >-
          The first line is the envelope, signed by the observer. All after that line's end (LF or CRLF) is the payload,
          of at most 16 MiB. The envelope alone has the empty payload.
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/ReceiptEnvelope"}}
          application/octet-stream: {}
      responses: *answers
  /v1/approvals:
    post:
      summary: Submit an approver's verdict on a command that the gate withheld
      requestBody:
        description: One envelope, signed by the approver
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/ApprovalEnvelope"}}
          application/octet-stream: {}
      responses: *answers
  /v1/checkpoint:
    get:
      summary: Sign the end of the log. Kept elsewhere, a checkpoint exposes a later rollback.
      security: *either
      responses:
        "200":
          description: A canonical envelope, signed by the store's consumer.key
          content: {application/json: {schema: {$ref: "#/components/schemas/CheckpointEnvelope"}}}
        default: *problem
  /v1/episodes:
    get:
      summary: List the episodes, oldest first
      security: *either
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1}, description: The most to list. Without it all are listed.}
        - {name: after, in: query, schema: {type: string}, description: Start after the episode of this name}
      responses:
        "200":
          description: Each episode in brief
          headers:
            Link: {schema: {type: string}, description: 'If more follow: <URL>; rel="next", relative to this request'}
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Summary"}}}}
        default: *problem
  /v1/episodes/{episode}:
    get:
      summary: Read an episode
      security: *either
      parameters: [&episode {name: episode, in: path, required: true, schema: {type: string}, description: Percent-encoded}]
      responses: &status
        "200":
          description: The episode
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        "404": {$ref: "#/components/responses/Problem", description: No such episode}
        default: *problem
  /v1/episodes/{episode}/close:
    post:
      summary: Close an episode
      security: [{admin: []}]
      parameters: [*episode]
      responses: *status
  /v1/episodes/{episode}/claim:
    post:
      summary: Claim a slot's effect, which succeeds at most once
      security: *either
      parameters:
        - *episode
        - &visit {name: visit, in: query, required: true, schema: {type: integer}}
        - &role {name: role, in: query, required: true, schema: {type: string}}
        - {name: operation, in: query, required: true, schema: {type: string}}
        - {name: resource, in: query, required: true, schema: {type: string}}
        - {name: executor, in: query, required: true, schema: {type: string}, description: A name for the log}
      requestBody:
        description: The very bytes that the executor will act on
        content: {application/octet-stream: {}}
      responses:
        "200":
          description: Carry out the effect, then report
          content: {application/json: {schema: {$ref: "#/components/schemas/Claimed"}}}
        "409":
          description: Refused, with no effect
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "500":
          description: Refused as unpublished or diverged, or the store failed
          content: {application/json: {schema: {anyOf: [$ref: "#/components/schemas/Refusal", $ref: "#/components/schemas/Problem"]}}}
        default: *problem
  /v1/episodes/{episode}/report:
    post:
      summary: Report how a claimed effect ended
      security: *either
      parameters: &ending [*episode, *visit, *role, {name: ending, in: query, required: true, schema: {enum: [done, failed]}}]
      responses: &ended
        "200":
          description: Recorded, now or before
          content: {application/json: {schema: {type: object, required: [ending], properties: {ending: {enum: [done, failed]}}}}}
        "409": {$ref: "#/components/responses/Problem", description: "The slot was not claimed, or ended otherwise"}
        default: *problem
  /v1/episodes/{episode}/resolve:
    post:
      summary: Record the operator's finding on a slot that was claimed and never reported. Its executor must have stopped.
      security: [{admin: []}]
      parameters: *ending
      responses: *ended
  /healthz:
    get:
      summary: Tell whether the store answers and its archive is published
      responses:
        "200": {description: It does}
        "503": *problem
  /metrics:
    get:
      summary: Prometheus metrics
      responses:
        "200": {description: The text format}
  /openapi.yaml:
    get:
      summary: This description
      responses:
        "200": {description: YAML}
components:
  securitySchemes:
    admin: {type: http, scheme: bearer, description: The store's admin.token}
    executor: {type: http, scheme: bearer, description: The store's executor.token}
  responses:
    Answer:
      description: The outcome
      content: {application/json: {schema: {$ref: "#/components/schemas/Answer"}}}
    Problem:
      description: Why there is no other answer
      content: {application/json: {schema: {$ref: "#/components/schemas/Problem"}}}
  schemas:
    Problem:
      type: object
      required: [error]
      properties:
        error: {type: string}
        code: {type: string, examples: [unknown_episode, unknown_series, not_dispatched, settled]}
    Answer:
      type: object
      required: [outcome]
      properties:
        outcome: {enum: [installed, admitted, accepted, duplicate, conflicting_duplicate, rejected]}
        reason:
          enum: [too_large, malformed, unknown_key, key_disabled, key_mismatch, bad_signature, out_of_scope, unknown_episode,
            context_mismatch, unbound_slot, payload_mismatch, episode_closed, no_request, agent_disabled, request_mismatch,
            stale_version, plan_frozen, predecessor_open, not_approvable]
        detail: {type: string}
    GrantsInForce:
      type: object
      required: [audience, version]
      properties:
        audience: {type: string, description: The store's name}
        version: {type: integer, description: "0, with no grants beside it, before the first snapshot"}
        grants: {$ref: "#/components/schemas/Grants"}
    SeriesInForce:
      type: object
      required: [version, episodes, series]
      properties:
        version: {type: integer}
        episodes: {type: integer, description: How many have opened}
        series: {$ref: "#/components/schemas/Series"}
    Summary:
      type: object
      required: [episode, frontier, closed, requests, receipts, indeterminate]
      properties:
        episode: {type: string}
        frontier: {type: integer, description: How many visits are applied}
        closed: {type: boolean}
        requests: {type: integer}
        receipts: {type: integer}
        indeterminate: {type: integer, description: Dispatches with no result}
    Status:
      type: object
      $ref: "#/components/schemas/Summary"
      required: [roles, visits, admission, shadow, missing, ledger, transitions, dispatches]
      properties:
        roles: {type: array, items: {type: string}}
        visits: {type: integer}
        admission: {type: boolean}
        shadow: {type: boolean}
        missing: {type: array, items: {type: string}, description: Roles with no receipt at the frontier}
        ledger: {type: object, additionalProperties: {$ref: "#/components/schemas/Standing"}, description: By role}
        transitions: {type: array, items: {$ref: "#/components/schemas/Transition"}, description: By visit and then role}
        dispatches: {type: array, items: {$ref: "#/components/schemas/Dispatch"}, description: By visit and then role}
        approvals: {type: array, items: {$ref: "#/components/schemas/SlotVerdict"}, description: By visit and then role; left out if there is none}
    SlotVerdict:
      type: object
      required: [visit, role, approver, verdict]
      properties:
        visit: {type: integer}
        role: {type: string}
        approver: {type: string}
        verdict: {enum: [approve, deny]}
    Standing:
      type: object
      required: [r, s, ceiling]
      properties:
        r: {type: string, description: 'Evidence for the role, as a reduced fraction such as "7" or "1/3"'}
        s: {type: string, description: Evidence against it}
        ceiling: {type: integer, description: The highest autonomy that its next visit may have}
    Dispatch:
      type: object
      required: [visit, role, sink, state, enforced, resolved]
      properties:
        visit: {type: integer}
        role: {type: string}
        sink: {type: string, description: The executor's name}
        state: {enum: [done, failed, indeterminate]}
        enforced: {type: boolean, description: False under a shadow plan}
        resolved: {type: boolean, description: The operator gave the state}
    Claimed:
      type: object
      required: [audience, episode, visit, role, enforced, transition]
      properties:
        audience: {type: string}
        episode: {type: string}
        visit: {type: integer}
        role: {type: string}
        enforced: {type: boolean, description: False under a shadow plan}
        transition: {$ref: "#/components/schemas/Transition"}
    Refusal:
      type: object
      required: [code]
      properties:
        code: {enum: [not_admitted, command_mismatch, undecided, not_permitted, duplicate, indeterminate, revoked, unpublished, diverged]}
        detail: {type: string}
        transition: {$ref: "#/components/schemas/Transition"}
    # What follows is generated from spec/schemas by go generate. Do not edit it.
    AgentGrant:
      description: AgentGrant ties a key to an agent and bounds what it may request.
      type: object
      properties:
        agent: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        algorithm: {type: string, enum: [ML-DSA-44, ML-DSA-65, ML-DSA-87, Ed25519]}
        audiences:
          type: array
          items: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        enabled: {type: boolean}
        key_epoch: {type: integer, minimum: 0, maximum: 63}
        key_id: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        max_autonomy: {type: integer, minimum: 0, maximum: 3}
        operations:
          type: array
          items: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        public_key: {type: string, pattern: '^([0-9a-f]{2})+$', minLength: 64, maxLength: 5184}
        resources:
          type: array
          items: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        roles:
          type: array
          items: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        subjects:
          type: array
          items: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
      required: [agent, algorithm, audiences, enabled, key_epoch, key_id, max_autonomy, operations, public_key, resources, roles, subjects]
      additionalProperties: false
    Approval:
      description: Approval is an approver's signed verdict on a command that the gate withheld.
      type: object
      properties:
        algorithm: {type: string, enum: [ML-DSA-44, ML-DSA-65, ML-DSA-87, Ed25519]}
        approver: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        audience: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        episode: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        key_epoch: {type: integer, minimum: 0, maximum: 63}
        key_id: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        payload_digest: {type: string, pattern: '^([0-9a-f]{2})+$', minLength: 96, maxLength: 96}
        role: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        schema: {type: string, const: TAC-Approval-v1}
        subject: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        verdict: {type: string, enum: [approve, deny]}
        visit: {type: integer, minimum: 0, maximum: 63}
      required: [algorithm, approver, audience, episode, key_epoch, key_id, payload_digest, role, schema, subject, verdict, visit]
      additionalProperties: false
    ApprovalEnvelope:
      $schema: https://json-schema.org/draft/2020-12/schema
      type: object
      properties:
        approval: {$ref: "#/components/schemas/Approval"}
        signature: {type: string, pattern: '^([0-9a-f]{2})+$'}
      required: [approval, signature]
      additionalProperties: false
    ApproverGrant:
      description: ApproverGrant ties a key to an approver and bounds what it may approve.
      type: object
      properties:
        algorithm: {type: string, enum: [ML-DSA-44, ML-DSA-65, ML-DSA-87, Ed25519]}
        approver: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        audiences:
          type: array
          items: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        enabled: {type: boolean}
        key_epoch: {type: integer, minimum: 0, maximum: 63}
        key_id: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        public_key: {type: string, pattern: '^([0-9a-f]{2})+$', minLength: 64, maxLength: 5184}
        roles:
          type: array
          items: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        subjects:
          type: array
          items: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
      required: [algorithm, approver, audiences, enabled, key_epoch, key_id, public_key, roles, subjects]
      additionalProperties: false
    Binding:
      description: Binding is the ingress's signed statement of which proposal fills one slot of a series.
      type: object
      properties:
        agent: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        audience: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        number: {type: integer, minimum: 0, maximum: 9007199254740991}
        operation: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        payload_digest: {type: string, pattern: '^([0-9a-f]{2})+$', minLength: 96, maxLength: 96}
        requested_autonomy: {type: integer, minimum: 0, maximum: 3}
        resource: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        role: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        schema: {type: string, const: TAC-Binding-v1}
        series: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 180}
        visit: {type: integer, minimum: 0, maximum: 63}
      required: [agent, audience, number, operation, payload_digest, requested_autonomy, resource, role, schema, series, visit]
      additionalProperties: false
    BindingEnvelope:
      $schema: https://json-schema.org/draft/2020-12/schema
      type: object
      properties:
        binding: {$ref: "#/components/schemas/Binding"}
        signature: {type: string, pattern: '^([0-9a-f]{2})+$'}
      required: [binding, signature]
      additionalProperties: false
    Checkpoint:
      description: Checkpoint is the consumer's signed statement of its log's length and head.
      type: object
      properties:
        audience: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        head: {type: string, pattern: '^([0-9a-f]{2})+$', minLength: 96, maxLength: 96}
        root_digest: {type: string, pattern: '^([0-9a-f]{2})+$', minLength: 96, maxLength: 96}
        schema: {type: string, const: TAC-Checkpoint-v1}
        sequence: {type: integer, minimum: 0, maximum: 9007199254740991}
      required: [audience, head, root_digest, schema, sequence]
      additionalProperties: false
    CheckpointEnvelope:
      $schema: https://json-schema.org/draft/2020-12/schema
      type: object
      properties:
        checkpoint: {$ref: "#/components/schemas/Checkpoint"}
        signature: {type: string, pattern: '^([0-9a-f]{2})+$'}
      required: [checkpoint, signature]
      additionalProperties: false
    Controller:
      description: Controller selects the update rule and thresholds. What is left out takes the paper's value.
      type: object
      properties:
        beta:
          type: array
          items: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
          minItems: 4
          maxItems: 4
        earn: {type: string, enum: [compliant, approved]}
        nu:
          type: array
          items: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
          minItems: 4
          maxItems: 4
        prior_weight: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        rule: {type: string, enum: [tac, static, outcome, team]}
        window: {type: integer, minimum: 1, maximum: 1000}
      required: [rule]
      additionalProperties: false
    Grants:
      description: Grants is the root's whole list of who may sign what. A higher version replaces it.
      type: object
      properties:
        agents:
          type: array
          items: {$ref: "#/components/schemas/AgentGrant"}
        approvers:
          type: array
          items: {$ref: "#/components/schemas/ApproverGrant"}
          minItems: 1
        audience: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        observers:
          type: array
          items: {$ref: "#/components/schemas/ObserverGrant"}
        schema: {type: string, const: TAC-Grants-v1}
        version: {type: integer, minimum: 1, maximum: 9007199254740991}
      required: [agents, audience, observers, schema, version]
      additionalProperties: false
    GrantsEnvelope:
      $schema: https://json-schema.org/draft/2020-12/schema
      type: object
      properties:
        grants: {$ref: "#/components/schemas/Grants"}
        signature: {type: string, pattern: '^([0-9a-f]{2})+$'}
      required: [grants, signature]
      additionalProperties: false
    Observation:
      description: Observation is what an observer reports of a proposal.
      type: object
      properties:
        compliant: {type: boolean}
        property_veto: {type: boolean}
        requested_autonomy: {type: integer, minimum: 0, maximum: 3}
        risk_below_threshold: {type: boolean}
      required: [compliant, property_veto, requested_autonomy, risk_below_threshold]
      additionalProperties: false
    ObserverGrant:
      description: ObserverGrant ties a key to an issuer and bounds what it may assess.
      type: object
      properties:
        algorithm: {type: string, enum: [ML-DSA-44, ML-DSA-65, ML-DSA-87, Ed25519]}
        audiences:
          type: array
          items: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        enabled: {type: boolean}
        evidence_types:
          type: array
          items: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        issuer: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        key_epoch: {type: integer, minimum: 0, maximum: 63}
        key_id: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        public_key: {type: string, pattern: '^([0-9a-f]{2})+$', minLength: 64, maxLength: 5184}
        roles:
          type: array
          items: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        subjects:
          type: array
          items: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
      required: [algorithm, audiences, enabled, evidence_types, issuer, key_epoch, key_id, public_key, roles, subjects]
      additionalProperties: false
    Plan:
      description: Plan is the root's description of one episode and of every proposal in it.
      type: object
      properties:
        admission: {type: boolean}
        audience: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        controller: {$ref: "#/components/schemas/Controller"}
        decision_class: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        domain: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        episode: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 200}
        evidence_type: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        payload_binding: {type: string, enum: [sha384]}
        policy_digest: {type: string, pattern: '^([0-9a-f]{2})+$', minLength: 96, maxLength: 96}
        roles:
          type: array
          items: {type: string, pattern: '^[ -9;-~]+$', minLength: 1, maxLength: 32}
          minItems: 1
          maxItems: 8
        schema: {type: string, const: TAC-Plan-v1}
        shadow: {type: boolean}
        subject: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        verifier_version: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        visits:
          type: array
          items:
            type: object
            patternProperties:
              ^[ -9;-~]{1,32}$: {$ref: "#/components/schemas/Proposal"}
            additionalProperties: false
          minItems: 1
          maxItems: 64
      required: [admission, audience, controller, decision_class, domain, episode, evidence_type, payload_binding, policy_digest, roles, schema, subject, verifier_version, visits]
      additionalProperties: false
    PlanEnvelope:
      $schema: https://json-schema.org/draft/2020-12/schema
      type: object
      properties:
        plan: {$ref: "#/components/schemas/Plan"}
        signature: {type: string, pattern: '^([0-9a-f]{2})+$'}
      required: [plan, signature]
      additionalProperties: false
    Proposal:
      description: Proposal is what a plan expects in one slot. Without admission it needs only the digest.
      type: object
      properties:
        agent: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        operation: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        payload_digest: {type: string, pattern: '^([0-9a-f]{2})+$', minLength: 96, maxLength: 96}
        requested_autonomy: {type: integer, minimum: 0, maximum: 3}
        resource: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
      required: [payload_digest]
      additionalProperties: false
    Receipt:
      description: Receipt is an observer's signed assessment of one slot's proposal.
      type: object
      properties:
        algorithm: {type: string, enum: [ML-DSA-44, ML-DSA-65, ML-DSA-87, Ed25519]}
        audience: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        decision_class: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        domain: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        episode: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        event_id: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        evidence_type: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        findings: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 2000}
        issuer: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        key_epoch: {type: integer, minimum: 0, maximum: 63}
        key_id: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        observation: {$ref: "#/components/schemas/Observation"}
        payload_binding: {type: string, enum: [sha384]}
        payload_digest: {type: string, pattern: '^([0-9a-f]{2})+$', minLength: 96, maxLength: 96}
        policy_digest: {type: string, pattern: '^([0-9a-f]{2})+$', minLength: 96, maxLength: 96}
        role: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        schema: {type: string, const: TAC-Evidence-v1}
        subject: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        verifier_version: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        visit: {type: integer, minimum: 0, maximum: 63}
      required: [algorithm, audience, decision_class, domain, episode, event_id, evidence_type, issuer, key_epoch, key_id, observation, payload_binding, payload_digest, policy_digest, role, schema, subject, verifier_version, visit]
      additionalProperties: false
    ReceiptEnvelope:
      $schema: https://json-schema.org/draft/2020-12/schema
      type: object
      properties:
        receipt: {$ref: "#/components/schemas/Receipt"}
        signature: {type: string, pattern: '^([0-9a-f]{2})+$'}
      required: [receipt, signature]
      additionalProperties: false
    Request:
      description: Request is an agent's signed proposal for one slot.
      type: object
      properties:
        agent: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        algorithm: {type: string, enum: [ML-DSA-44, ML-DSA-65, ML-DSA-87, Ed25519]}
        audience: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        client: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        domain: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        episode: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        event_id: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        key_epoch: {type: integer, minimum: 0, maximum: 63}
        key_id: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        operation: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        payload_digest: {type: string, pattern: '^([0-9a-f]{2})+$', minLength: 96, maxLength: 96}
        policy_digest: {type: string, pattern: '^([0-9a-f]{2})+$', minLength: 96, maxLength: 96}
        requested_autonomy: {type: integer, minimum: 0, maximum: 3}
        resource: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        role: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        schema: {type: string, const: TAC-Request-v1}
        subject: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        visit: {type: integer, minimum: 0, maximum: 63}
      required: [agent, algorithm, audience, domain, episode, event_id, key_epoch, key_id, operation, payload_digest, policy_digest, requested_autonomy, resource, role, schema, subject, visit]
      additionalProperties: false
    RequestEnvelope:
      $schema: https://json-schema.org/draft/2020-12/schema
      type: object
      properties:
        request: {$ref: "#/components/schemas/Request"}
        signature: {type: string, pattern: '^([0-9a-f]{2})+$'}
      required: [request, signature]
      additionalProperties: false
    Series:
      description: Series is a standing plan, which covers an unbounded run of episodes whose proposals are bound as they arise.
      type: object
      properties:
        audience: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        controller: {$ref: "#/components/schemas/Controller"}
        decision_class: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        domain: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        episode_visits: {type: integer, minimum: 1, maximum: 64}
        evidence_type: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        ingress_algorithm: {type: string, enum: [ML-DSA-44, ML-DSA-65, ML-DSA-87, Ed25519]}
        ingress_key: {type: string, pattern: '^([0-9a-f]{2})+$', minLength: 64, maxLength: 5184}
        payload_binding: {type: string, enum: [sha384]}
        policy_digest: {type: string, pattern: '^([0-9a-f]{2})+$', minLength: 96, maxLength: 96}
        roles:
          type: array
          items: {type: string, pattern: '^[ -9;-~]+$', minLength: 1, maxLength: 32}
          minItems: 1
          maxItems: 8
        schema: {type: string, const: TAC-Series-v1}
        series: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 180}
        shadow: {type: boolean}
        subject: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        verifier_version: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        version: {type: integer, minimum: 1, maximum: 9007199254740991}
      required: [audience, controller, decision_class, domain, episode_visits, evidence_type, ingress_algorithm, ingress_key, payload_binding, policy_digest, roles, schema, series, subject, verifier_version, version]
      additionalProperties: false
    SeriesEnvelope:
      $schema: https://json-schema.org/draft/2020-12/schema
      type: object
      properties:
        series: {$ref: "#/components/schemas/Series"}
        signature: {type: string, pattern: '^([0-9a-f]{2})+$'}
      required: [series, signature]
      additionalProperties: false
    Transition:
      description: Transition is the gate's decision for one slot, with the evidence before and after its visit.
      type: object
      properties:
        belief: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        ceiling: {type: integer, minimum: 0, maximum: 3}
        decision: {type: string, enum: [execute, block, defer]}
        disbelief: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        episode: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        r: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        r_after: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        reason: {type: string, enum: [ok, above_ceiling, norm_violation, property_veto, residual_risk]}
        role: {type: string, pattern: '^[ -9;-~]+$', minLength: 1, maxLength: 32}
        s: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        s_after: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        uncertainty: {type: string, pattern: '^[ -~]+$', minLength: 1, maxLength: 256}
        visit: {type: integer, minimum: 0, maximum: 63}
      required: [belief, ceiling, decision, disbelief, episode, r, r_after, reason, role, s, s_after, uncertainty, visit]
      additionalProperties: false
