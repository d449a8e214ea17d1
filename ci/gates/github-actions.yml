# A pre-merge gate for GitHub Actions. Copy it to .github/workflows/gpu-tests.yml, and set `runs-on`
# and REQUIRED_GPUS. The runner needs muster, CMake, CUDA and NCCL.
name: GPU tests

on:
  pull_request:
  merge_group:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gpu-tests:
    runs-on: [self-hosted, linux]
    timeout-minutes: 60
    env:
      # Without this, a runner that has lost its GPUs would skip their tests and pass.
      REQUIRED_GPUS: 2
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - name: Build
        run: |
          rm -rf muster-results muster-report
          cmake -S . -B build -DCMAKE_BUILD_TYPE=Release
          cmake --build build --parallel "$(nproc)"

      - name: Test
        id: test
        env:
          # The next step annotates and sums up for all of ctest's entries.
          MUSTER_GITHUB: "off"
        run: |
          MUSTER_FLAGS="--require-gpus $REQUIRED_GPUS --output-root '$PWD/muster-results'" \
            ctest --test-dir build --output-on-failure --no-tests=error

      - name: Verdict
        if: ${{ !cancelled() && steps.test.outcome != 'skipped' }}
        run: |
          muster report muster-results --output muster-report

      - name: Keep the results
        if: ${{ always() && steps.test.outcome != 'skipped' }}
        uses: actions/upload-artifact@v6
        with:
          name: muster-results-${{ github.run_attempt }}
          path: |
            muster-report
            muster-results
          retention-days: 14
