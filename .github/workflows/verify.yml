name: verify

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  # A quick answer for a pull request: only the mutants of the lines that it changes, in two parts.
  changed-lines:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go run -trimpath ./cmd/tacverify mutate --generated --fresh --since "$BASE" --shard "$SHARD"
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
          SHARD: ${{ matrix.shard }}/2
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: mutation-${{ matrix.shard }}
          path: reports/latest/mutation.json

  verify:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Install the official releases of Tamarin and Maude
        env:
          TAMARIN: https://github.com/tamarin-prover/tamarin-prover/releases/download/1.10.0/tamarin-prover-1.10.0-linux64-ubuntu.tar.gz
          MAUDE: https://github.com/maude-lang/Maude/releases/download/Maude3.4/Maude-linux.zip
        run: |
          sudo apt-get update
          sudo apt-get install --yes graphviz strace z3
          provers="$RUNNER_TEMP/provers"
          mkdir "$provers"
          cd "$provers"
          curl --fail --silent --show-error --location --output tamarin.tar.gz "$TAMARIN" --output maude.zip "$MAUDE"
          tar --extract --file tamarin.tar.gz
          unzip -q -j -o maude.zip
          install maude.linux64 maude
          echo "$provers" >> "$GITHUB_PATH"
      - run: make test
      - run: make verify ARGS='--fresh --require-tamarin'
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: report
          path: reports/latest
