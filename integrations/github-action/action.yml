name: fnpipe
description: Fails if a kpt package is not rendered or a step refuses it, and annotates the lines.
inputs:
  packages:
    description: Folders, one on each line. DIR/... is every root package below DIR.
    default: ./...
  since:
    description: Check only the packages that differ from this revision, which the checkout must have.
    default: ""
  report:
    description: Files for the findings, one on each line, that end in .json, .sarif or .xml.
    default: ""
  flags:
    description: More flags of "fnpipe render", one on each line, such as --locked.
    default: ""
runs:
  using: composite
  steps:
  # A job that has installed fnpipe keeps its own. Otherwise it is built from this action's revision, once.
  - id: source
    shell: bash
    run: |
      if ! command -v fnpipe >/dev/null; then
        cd "$GITHUB_ACTION_PATH/../.."
        sum=$(find . -name .git -prune -o -type f -print0 | LC_ALL=C sort -z | xargs -0 cat | git hash-object --stdin)
        printf 'key=%s\ndir=%s\n' "fnpipe-$RUNNER_OS-$RUNNER_ARCH-$sum" "$PWD" >>"$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/fnpipe-bin" >>"$GITHUB_PATH"
      fi
  - id: restore
    if: steps.source.outputs.key
    uses: actions/cache/restore@v4
    with:
      key: ${{ steps.source.outputs.key }}
      path: ${{ runner.temp }}/fnpipe-bin
  - if: steps.source.outputs.key && steps.restore.outputs.cache-hit != 'true'
    uses: actions/setup-go@v5
    with:
      go-version-file: ${{ steps.source.outputs.dir }}/go.mod
      cache: false
  - if: steps.source.outputs.key && steps.restore.outputs.cache-hit != 'true'
    shell: bash
    working-directory: ${{ steps.source.outputs.dir }}
    run: CGO_ENABLED=0 go build -trimpath -o "$RUNNER_TEMP/fnpipe-bin/" ./cmd/fnpipe ./cmd/fnpipe-kcl
  - if: steps.source.outputs.key && steps.restore.outputs.cache-hit != 'true'
    uses: actions/cache/save@v4
    with:
      key: ${{ steps.source.outputs.key }}
      path: ${{ runner.temp }}/fnpipe-bin
  # The inputs go by way of variables, so that none can be read as a command.
  - shell: bash
    env:
      INPUT_PACKAGES: ${{ inputs.packages }}
      INPUT_SINCE: ${{ inputs.since }}
      INPUT_REPORT: ${{ inputs.report }}
      INPUT_FLAGS: ${{ inputs.flags }}
    run: bash "$GITHUB_ACTION_PATH/check"
