version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, gocritic, intrange, misspell, nolintlint, revive, unconvert, unparam, usetesting]
  exclusions:
    presets: [std-error-handling]
  settings:
    depguard:
      # Imports run one way: cli → campaign → goal → study → design → kriging → linalg → simd, and design → boxopt, qmc.
      rules:
        public:
          files: ["**/dist/*.go", "**/space/*.go", "**/design/*.go", "**/kriging/*.go", "**/surrogate/*.go", "**/risk/*.go", "**/conditional/*.go", "**/study/*.go", "**/goal/*.go", "**/testfunc/*.go", "!**/bench/**", "!$test"]
          deny:
            - {pkg: os, desc: public packages open no files and start no processes}
            - {pkg: log, desc: public packages print nothing}
            - {pkg: example.com/sonde/internal/cli}
            - {pkg: example.com/sonde/internal/campaign}
            - {pkg: example.com/sonde/internal/studyfile}
            - {pkg: example.com/sonde/internal/store}
            - {pkg: example.com/sonde/internal/runner}
            - {pkg: example.com/sonde/internal/simio}
            - {pkg: example.com/sonde/internal/table}
        below-cli:
          files: ["**/internal/**", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: example.com/sonde/internal/cli}
        below-campaign:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/campaign/**", "!$test"]
          deny:
            - {pkg: example.com/sonde/internal/campaign}
        below-goal:
          files: ["**/study/*.go", "!$test"]
          deny:
            - {pkg: example.com/sonde/goal}
        below-study:
          files: ["**/design/*.go", "**/risk/*.go", "**/conditional/*.go", "**/space/*.go", "**/dist/*.go", "!**/bench/**", "!$test"]
          deny:
            - {pkg: example.com/sonde/goal}
            - {pkg: example.com/sonde/study}
        no-statistics:
          files: ["**/kriging/*.go", "**/internal/runner/**", "**/internal/linalg/*.go", "**/internal/simd/*.go", "**/internal/boxopt/*.go", "**/internal/qmc/*.go", "!$test"]
          deny:
            - {pkg: example.com/sonde/goal}
            - {pkg: example.com/sonde/study}
            - {pkg: example.com/sonde/design}
            - {pkg: example.com/sonde/risk}
        below-kriging:
          files: ["**/internal/runner/**", "**/internal/linalg/*.go", "**/internal/simd/*.go", "**/internal/boxopt/*.go", "**/internal/qmc/*.go", "!$test"]
          deny:
            - {pkg: example.com/sonde/kriging}
        bottom:
          files: ["**/internal/simd/*.go", "**/internal/qmc/*.go", "!$test"]
          deny:
            - {pkg: example.com/sonde/internal/linalg}
            - {pkg: example.com/sonde/internal/boxopt}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [example.com/sonde]
