# Correo's settings. Edits apply at once, and your comments are kept.
# Secrets are stored elsewhere, so this file is fit to commit.
agents:
  - name: scout
    command: [sh, -c, "echo \"$CORREO_AGENT in $CORREO_THREAD\"; echo; cat"]
  - name: clerk
    command: [sh, -c, "echo \"$CORREO_AGENT in $CORREO_THREAD\"; echo; cat"]
    review: true
  - name: chat
    pull: true
    description: An open chat
allow:
  - ana@example.com
  - bo@example.com
mailbox:
  address: agents@plane.test
  imap: imaps://127.0.0.1:40225
  smtp: smtps://127.0.0.1:42927
  authserv: mx.loopback.test
  ca_file: ca.pem
limits:
  keep_days: 36500
