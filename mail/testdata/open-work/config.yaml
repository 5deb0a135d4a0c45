# Correo's settings. Edits apply at once, and your comments are kept.
# Secrets are stored elsewhere, so this file is fit to commit.
agents:
  - name: scout
    command: [cat]
  - name: clerk
    command: [cat]
    review: true
  - name: chat
    pull: true
  - name: miser
    command: [cat]
    limits:
      turns_per_day: 1
  - name: slow
    command: [cat]
    steer: true
allow:
  - ana@example.com
  - bo@example.com
mailbox:
  address: agents@plane.test
  imap: imaps://127.0.0.1:39851
  smtp: smtps://127.0.0.1:43935
  authserv: mx.loopback.test
  ca_file: ca.pem
schedules:
  - name: standup
    agent: clerk
    cron: "0 8 1 1 *"
    zone: UTC
    to: [ana@example.com]
    prompt: "What changed?"
