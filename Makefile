# CORPUS=FILE replays your own corpus, BASELINE=COMMAND names a speed baseline, and ARGS adds flags.
export CORPUS BASELINE
export GOFLAGS += -trimpath

TACVERIFY = go run ./cmd/tacverify
WITH_CORPUS = $${CORPUS:+--corpus "$$CORPUS"}

.PHONY: verify test bench reports

verify:
	@$(TACVERIFY) $(WITH_CORPUS) $(ARGS)

# Go's test cache does not see the outside programs and vectors that tests use, so every test runs each time.
test:
	go test -count=1 ./...

bench:
	@$(TACVERIFY) bench $${BASELINE:+--baseline "$$BASELINE"} $(ARGS)

# A run that reuses nothing, and then the experiments at the paper's sizes. Git ignores the large files of the run.
reports:
	@$(TACVERIFY) --fresh --require-tamarin --out reports $(WITH_CORPUS) $(ARGS) >reports/summary.txt; \
		status=$$?; cat reports/summary.txt; exit $$status
	@$(TACVERIFY) experiment --full --out reports $(WITH_CORPUS)
