for name in root agent observer; do tacctl keygen --out $name; done
tacctl init --store store --root root.pub --audience demo
echo 'additions of at most 10' > policy.txt
printf '{"add":7}' > call.json

cat > grants.json <<'END'
{"audience": "demo", "version": 1,
 "agents": [{"agent": "bot", "key_id": "bot-1", "key_epoch": 0, "public_key_file": "agent.pub", "enabled": true,
   "subjects": ["team"], "roles": ["access"], "audiences": ["demo"],
   "operations": ["add"], "resources": ["counter"], "max_autonomy": 3}],
 "observers": [{"issuer": "monitor", "key_id": "monitor-1", "key_epoch": 0, "public_key_file": "observer.pub", "enabled": true,
   "subjects": ["team"], "roles": ["access"], "audiences": ["demo"], "evidence_types": ["assessment"]}]}
END

context='"audience": "demo", "episode": "first", "subject": "team", "domain": "example", "policy_file": "policy.txt"'
profile='"decision_class": "action", "evidence_type": "assessment", "verifier_version": "1"'
proposal='"agent": "bot", "operation": "add", "resource": "counter", "requested_autonomy": 1, "payload_file": "call.json"'
cat > plan.json <<END
{$context, $profile, "admission": true, "controller": {"rule": "tac"}, "roles": ["access"],
 "visits": [{"access": {$proposal}}, {"access": {$proposal}}]}
END

tacctl sign grants --key root.key grants.json > grants.signed
tacctl sign plan --key root.key plan.json > plan.signed
tacctl serve --store store --listen 127.0.0.1:0 > address 2> serve.log &
server=$!
until [ -s address ]; do sleep 0.1; done
url=$(sed 's/listening on //' address)

curl -s --data-binary @grants.signed $url/v1/grants
#> {"outcome":"installed"}
curl -s --data-binary @plan.signed $url/v1/plans
#> {"outcome":"installed"}
for visit in 0 1; do
  slot="$context, \"visit\": $visit, \"role\": \"access\", \"key_epoch\": 0"
  echo "{$slot, \"key_id\": \"bot-1\", $proposal}" > request.json
  cat > receipt.json <<END
{$slot, $profile, "issuer": "monitor", "key_id": "monitor-1",
 "observation": {"compliant": true, "property_veto": false, "risk_below_threshold": true, "requested_autonomy": 1}}
END
  tacctl sign request --key agent.key request.json > request.signed
  tacctl sign receipt --key observer.key --payload call.json receipt.json > receipt.signed
  cat request.signed call.json | curl -s --data-binary @- $url/v1/requests
  cat receipt.signed call.json | curl -s --data-binary @- $url/v1/receipts
done
#> {"outcome":"admitted"}
#> {"outcome":"accepted"}
cat receipt.signed call.json | curl -s --data-binary @- $url/v1/receipts
#> {"outcome":"duplicate"}
tacctl status --store store first
#> 0      access  0  0  0        block     -         above_ceiling
#> 1      access  1  0  1        execute   -         ok
auth="Authorization: Bearer $(cat store/executor.token)"
claim="$url/v1/episodes/first/claim?role=access&operation=add&resource=counter&executor=worker-1"
curl -s -H "$auth" --data-binary @call.json "$claim&visit=0"
#> "code":"not_permitted"
curl -s -H "$auth" --data-binary '{"add":99}' "$claim&visit=1"
#> "code":"command_mismatch"
curl -s -H "$auth" --data-binary @call.json "$claim&visit=1"
#> "enforced":true
curl -s -H "$auth" -X POST "$url/v1/episodes/first/report?visit=1&role=access&ending=done"
#> {"ending":"done"}
curl -s -H "$auth" --data-binary @call.json "$claim&visit=1"
#> "code":"duplicate"
kill $server; wait $server
tacctl checkpoint --store store > kept.checkpoint
tacctl export --store store --out evidence.jsonl
audit='tacctl audit --root root.pub --consumer store/consumer.pub --checkpoint kept.checkpoint'
sh -c "$audit evidence.jsonl"
#> audit passed: 10 records of demo
#> a checkpoint covers every record
head -n 9 evidence.jsonl > cut.jsonl
sh -c "$audit cut.jsonl" || echo "status $?"
#> audit FAILED: record 9 is missing or reordered
#> status 1
