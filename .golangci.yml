version: "2"
run:
  allow-serial-runners: true
  build-tags: [contract, stack]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        terminal-stays-in-ui:
          files: ["**/mail/**", "**/agents/**", "**/secrets/**"]
          deny:
            - {pkg: github.com/charmbracelet, desc: only ui and theme draw}
            - {pkg: correo/ui, desc: "imports run ui → mail → agents"}
            - {pkg: correo/theme, desc: only ui and theme draw}
        agents-know-no-mail:
          files: ["**/agents/**", "!**/contract/*_test.go"] # those also play whole jobs through mail
          deny:
            - {pkg: correo/mail, desc: "imports run ui → mail → agents"}
        parts-know-no-engine:
          files: ["**/mail/*/**"]
          deny:
            - {pkg: correo/mail$, desc: the engine joins its parts and never the reverse}
        only-the-engine-joins:
          files: ["**/mail/*/**", "!**/mail/operator/**"]
          deny:
            - {pkg: correo/mail/operator, desc: the operator's actions use the parts and never the reverse}
        parts-know-no-socket:
          files: ["**/mail/*/**", "!**/mail/operator/**", "!**/mail/listen/**", "!**/mail/control/**"]
          deny:
            - {pkg: correo/mail/control, desc: only the operator's actions and the metrics speak in its types}
            - {pkg: correo/mail/listen, desc: no part depends on how it is served}
        exchange-is-on-top:
          files: ["**/mail/*/**", "!**/mail/operator/**", "!**/mail/exchange/**"]
          deny:
            - {pkg: correo/mail/exchange, desc: the way of a message uses the parts and never the reverse}
        leaves:
          files: ["**/secrets/**", "**/theme/**", "!$test"]
          deny:
            - {pkg: correo/mail, desc: secrets and theme import nothing of ours}
            - {pkg: correo/agents, desc: secrets and theme import nothing of ours}
            - {pkg: correo/ui, desc: secrets and theme import nothing of ours}
    errcheck:
      exclude-functions:
        - (*database/sql.Tx).Rollback
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # Bubble Tea v1 and its companions are required at these paths.
      - linters: [staticcheck]
        text: 'SA1019: .*charmbracelet'
      # Comments say why; a method that only satisfies an interface has nothing to add.
      - linters: [revive]
        text: 'exported (method|const) .* should have comment'
formatters:
  enable: [gofmt, gci]
  settings:
    gci:
      sections: [standard, default, localmodule]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
