version: "2"

linters:
  default: standard
  enable:
    - bidichk
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - makezero
    - nilnesserr
    - reassign
    - wastedassign
  settings:
    errorlint:
      # %v is how an error is quoted without taking on its kind.
      errorf: false
    govet:
      enable:
        - nilness
        - sortslice
        - unusedwrite
    staticcheck:
      # Faults and simplifications, not matters of taste.
      checks: ["SA*", "S1*"]
  exclusions:
    rules:
      - linters: [errcheck]
        path: _test\.go$
        text: \.Close` is not checked
      - linters: [errcheck]
        source: ^\s*defer .*\.Close\(\)
      - linters: [errcheck]
        text: fmt\.Fprint(f|ln)?` is not checked
      # These never evaluate their operand.
      - linters: [govet]
        text: ^nilness
        source: unsafe\.(Size|Align|Offset)of\(

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
