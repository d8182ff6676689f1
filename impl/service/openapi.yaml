openapi: 3.1.0
info:
  title: TAC consumer
  version: "1"
  description: >-
    Signed messages need no token. An answer is given only once it is on disk. After a 5xx status or a lost
    answer, sending a message again is safe.
paths:
  /v1/grants:
    post:
      summary: Install a grants snapshot
      requestBody: {$ref: "#/components/requestBodies/Message"}
      responses: &answers
        "200": {$ref: "#/components/responses/Answer", description: "installed, admitted, accepted or duplicate"}
        "409": {$ref: "#/components/responses/Answer", description: conflicting_duplicate}
        "408": {$ref: "#/components/responses/Problem", description: The body did not arrive in time}
        4XX: {$ref: "#/components/responses/Answer", description: "rejected: 400 malformed, 403 the key or its scope, 413 too_large, 422 any other reason"}
        5XX: {$ref: "#/components/responses/Problem", description: "500 the store failed, 503 the queue is full"}
  /v1/plans:
    post:
      summary: Install a plan
      requestBody: {$ref: "#/components/requestBodies/Message"}
      responses: *answers
  /v1/series:
    post:
      summary: Install a standing plan
      requestBody: {$ref: "#/components/requestBodies/Message"}
      responses: *answers
  /v1/bindings:
    post:
      summary: Bind a proposal to a slot of a series
      requestBody: {$ref: "#/components/requestBodies/Message"}
      responses: *answers
  /v1/requests:
    post:
      summary: Submit an agent's request, with its payload
      requestBody: {$ref: "#/components/requestBodies/Message"}
      responses: *answers
  /v1/receipts:
    post:
      summary: Submit an observer's receipt, with its payload
      requestBody: {$ref: "#/components/requestBodies/Message"}
      responses: *answers
  /v1/episodes:
    get:
      summary: List the episodes, oldest first
      security: &either [{executor: []}, {admin: []}]
      responses:
        "200":
          description: Each episode in brief
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Summary"}}}}
        default: &problem {$ref: "#/components/responses/Problem"}
  /v1/episodes/{episode}:
    get:
      summary: Read an episode
      security: *either
      parameters: [&episode {name: episode, in: path, required: true, schema: {type: string}, description: Percent-encoded}]
      responses: &status
        "200":
          description: The episode
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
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
          description: Refused, with no effect. The codes unpublished and diverged come with status 500.
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        default: *problem
  /v1/episodes/{episode}/report:
    post:
      summary: Report how a claimed effect ended
      security: *either
      parameters: [*episode, *visit, *role, {name: ending, in: query, required: true, schema: {enum: [done, failed]}}]
      responses:
        "200": {description: "Recorded, now or before"}
        "409": {$ref: "#/components/responses/Problem", description: "The slot was not claimed, or ended otherwise"}
        default: *problem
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
  requestBodies:
    Message:
      description: The first line is the envelope. For a request or receipt, all after that line's end (LF or CRLF) is the payload.
      required: true
      content: {application/octet-stream: {}}
  responses:
    Answer:
      description: The outcome
      content: {application/json: {schema: {$ref: "#/components/schemas/Answer"}}}
    Problem:
      description: Why there is no other answer
      content: {application/json: {schema: {type: object, properties: {error: {type: string}}}}}
  schemas:
    Answer:
      type: object
      required: [outcome]
      properties:
        outcome: {enum: [installed, admitted, accepted, duplicate, conflicting_duplicate, rejected]}
        reason: {type: string}
        detail: {type: string}
    Summary:
      type: object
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
      properties:
        roles: {type: array, items: {type: string}}
        visits: {type: integer}
        admission: {type: boolean}
        shadow: {type: boolean}
        missing: {type: array, items: {type: string}, description: Roles with no receipt at the frontier}
        ledger: {type: object, description: "Each role's r, s and ceiling"}
        transitions: {type: array, items: {type: object}}
        dispatches: {type: array, items: {type: object}}
    Claimed:
      type: object
      properties:
        audience: {type: string}
        episode: {type: string}
        visit: {type: integer}
        role: {type: string}
        enforced: {type: boolean, description: False under a shadow plan}
        transition: {type: object}
    Refusal:
      type: object
      properties:
        code: {enum: [not_admitted, command_mismatch, undecided, not_permitted, duplicate, indeterminate, revoked, unpublished, diverged]}
        detail: {type: string}
        transition: {type: object}
