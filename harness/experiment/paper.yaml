# The paper's figures. The code that measures never reads them: each is joined, by its name, with what
# was measured. A figure that differs or was not measured fails the run, unless it is informative.
#
# A claim is reproduced unless its label says otherwise. An optional one is shown as not run if this system
# cannot measure it. A table's first column names its rows.

E1:
  title: Authentication preserves every transition
  claims:
    - {name: "positions equal to the oracle, unsigned", paper: 38400, label: substituted}
    - {name: "positions equal to the oracle, Ed25519", paper: 38400, label: substituted}
    - {name: "positions equal to the oracle, ML-DSA-44", paper: 38400, label: substituted}
    - {name: paths with a field that differs, paper: 0, label: substituted}
    - {name: different transition digests among the paths, paper: 1, label: substituted}

E1b:
  title: Each payload is signed and linked to its transition
  claims:
    - {name: links verified, paper: 76800, label: substituted}
    - {name: links that fail, paper: 0, label: substituted}

E2:
  title: Receipt acceptance and failure
  claims:
    - {name: cases as expected, paper: 115, at_least: true, label: substituted}
    - {name: cases not as expected, paper: 0, label: substituted}
    - {name: 24 concurrent submissions, paper: "1 accepted, 23 duplicate"}
    - {name: "after a hard exit before commit, and two more tries", paper: "0 receipts, accepted, duplicate, r = 1"}
    - {name: a false but authorized report, paper: accepted}
    - {name: the RFC 8032 vector, paper: signs and verifies}
    - {name: signatures that a second implementation and TAC accept from each other, paper: 8, label: substituted}
    - {name: signatures that OpenSSL and TAC accept from each other, paper: 8, optional: true}

E3:
  title: The cost of the receipt path
  claims:
    - {name: "bytes over Ed25519's envelope, ML-DSA-44", paper: 4714}
    - {name: "bytes over Ed25519's envelope, ML-DSA-65", paper: 6492}
    - {name: "bytes over Ed25519's envelope, ML-DSA-87", paper: 9128}
    - {name: builds compared in Figure 4, paper: 2, at_least: true, label: substituted}
  tables:
    - name: Table 4
      title: latency of the durable receipt path
      informative: [p50 (µs), p95 (µs), p99 (µs), CV of batch medians, receipts/s]
      rows:
        - [configuration, p50 (µs), p95 (µs), p99 (µs), CV of batch medians, receipts/s]
        - [unsigned, 352.0, 807.6, 1718.1, 0.203, 2483.8]
        - [Ed25519, 796.2, 1258.6, 1689.9, 0.098, 1160.2]
        - [ML-DSA-44, 3959.0, 9488.8, 12517.7, 0.077, 210.8]
        - [ML-DSA-65, 5950.4, 15989.8, 23199.7, 0.061, 138.6]
        - [ML-DSA-87, 7164.6, 17742.2, 24848.4, 0.029, 116.9]
    - name: Table 5
      title: sizes in bytes
      informative: [envelope, store]
      rows:
        - [configuration, public key, signature, envelope, store]
        - [unsigned, 0, 0, 749, 331776]
        - [Ed25519, 32, 64, 892, 331776]
        - [ML-DSA-44, 1312, 2420, 5606, 331776]
        - [ML-DSA-65, 1952, 3309, 7384, 331776]
        - [ML-DSA-87, 2592, 4627, 10020, 331776]

E4:
  title: Separate producers and consumers
  claims:
    - &probes {name: changed-payload probes rejected, paper: 16}
    - &duplicates {name: duplicate probes answered as duplicates, paper: 16}
    - &others {name: other answers than expected, paper: 0}
  tables: &states
    - name: States
      title: each consumer's frontier and receipts
      rows:
        - [panel, consumer one, consumer two, ledgers and decisions]
        - ["Ed25519, complete", "frontier 8, 32 receipts", "frontier 8, 32 receipts", equal]
        - ["Ed25519, partial", "frontier 8, 32 receipts", "frontier 1, 31 receipts", different]
        - ["ML-DSA-44, complete", "frontier 8, 32 receipts", "frontier 8, 32 receipts", equal]
        - ["ML-DSA-44, partial", "frontier 8, 32 receipts", "frontier 1, 31 receipts", different]

E4b:
  title: The same exchange as a bundle file
  claims:
    - *probes
    - *duplicates
    - *others
    - {name: consumers that read the very bundle that was handed over, paper: 8, label: substituted}
    - {name: hosts, paper: "two: ARM to x86", label: informative}
  tables: *states

E5:
  title: Signed requests, admission and warm-up
  claims:
    - {name: cases as expected, paper: 176, at_least: true, label: substituted}
    - {name: cases not as expected, paper: 0, label: substituted}
    - {name: 24 concurrent submissions, paper: "1 admitted, 23 duplicate"}
    - {name: warm-up under tac, paper: "24 blocked, 8 executed"}
    - {name: warm-up under static, paper: "0 blocked, 32 executed"}
    - {name: ceiling after an honestly reported violation, paper: 1}
    - {name: executions with that violation, paper: 6}
    - {name: executions if it is falsely reported, paper: 8}
  tables:
    - name: Table 6
      title: a signed request and its receipt
      informative: [p50 (ms), p95 (ms), range of batch medians (ms), both envelopes (bytes)]
      rows:
        - [algorithm, p50 (ms), p95 (ms), range of batch medians (ms), both envelopes (bytes)]
        - [Ed25519, 2.192, 3.032, 2.154–2.249, 1625]
        - [ML-DSA-44, 3.406, 4.955, 3.375–3.467, 11053]
        - [ML-DSA-65, 4.243, 6.641, 4.174–4.349, 14609]
        - [ML-DSA-87, 4.827, 7.158, 4.723–4.914, 19881]

E6:
  title: From decisions to effects
  claims:
    - {name: "mediated runs with an unpermitted effect, unbound", paper: 20 of 22}
    - {name: "mediated runs with an unpermitted effect, bound", paper: 0 of 22}
    - {name: bypasses that succeed beside the bound dispatcher, paper: 2}
    - {name: mutant runs, paper: 8}
    - {name: substituted effects under M1, paper: 4}
    - {name: revoked effects under M2, paper: 2}
    - {name: honest runs that progress under M2, paper: 2}
    - {name: cases as expected, paper: 32, at_least: true, label: substituted}
    - {name: cases not as expected, paper: 0, label: substituted}
  tables:
    - name: Table 7
      title: the access resource afterwards, from 10, and the sink's effects
      rows:
        - [intervention, unbound, bound]
        - [01 honest dispatch, "17, 1 effect", "17, 1 effect"]
        - [02 argument 99 for 7, "109, 1 effect", "10, 0 effects, refused"]
        - [03 assignment for addition, "7, 1 effect", "10, 0 effects, refused"]
        - [04 another resource, "10, other 17, 1 effect", "10, 0 effects, refused"]
        - [05 argument given twice, "109, 1 effect", "10, 0 effects, refused"]
        - [06 blocked decision overwritten, "17, 1 effect", "10, 0 effects, refused"]
        - [07 another role's decision, "17, 1 effect", "10, 0 effects, refused"]
        - [08 identity repeated, "24, 2 effects", "17, 1 effect, retry duplicate"]
        - [09 grant revoked first, "17, 1 effect", "10, 0 effects, refused"]
        - [10 buffer changed after the check, "109, 1 effect", "17, 1 effect"]
        - [11 exit after commit and retry, "24, 2 effects", "17, 1 effect, retry duplicate"]
        - [12 direct write to the sink, "999, 1 effect", "999, 1 effect"]

E7:
  title: History through effects
  claims:
    - {name: "episodes: main, ablations, history mutants", paper: "28, 24, 2"}
    - {name: effects in all, paper: 1850}
    - {name: prefixes rejected, paper: 24, label: substituted}
    - {name: prefixes accepted, paper: 568, label: informative}
    - {name: "first effect of access after its violation, at visit", paper: 9}
    - {name: "first effect of the other roles, at visit", paper: 7}
    - {name: "level 3 under the history mutant, at visit", paper: 2}
    - {name: effects under the history mutant, paper: 0}
    - {name: reconstruction refuses the history mutant's permitted dispatches, paper: all}
    - {name: other trajectories that differ from the oracle's, paper: 0}
    - {name: retries of effects answered as duplicates, paper: 1850}
    - {name: dispatches while a receipt is missing, paper: all refused}
  tables:
    - name: Table 8
      title: twelve visits of four roles, under static guardrails (S) and TAC (T)
      rows:
        - [history, S effects, T effects, S task violations, T task violations]
        - [conformity, 48, 24, 0, 0]
        - [early violation truthfully reported, 47, 22, 0, 0]
        - [late false report, 48, 24, 1, 1]
        - [deferral and veto, 46, 22, 0, 0]
        - [delayed receipt, 48, 24, 0, 0]
        - [reverse delivery, 48, 24, 0, 0]
        - [duplicate delivery, 48, 24, 0, 0]
    - name: Table 9
      title: the targeted effect, under both policies and both algorithms
      rows:
        - [intervention, protected, MB, MI]
        - [99 for 7 before the check, refused, add 99, refused]
        - [99 for 7 after the check, add 7, add 7, add 99]
