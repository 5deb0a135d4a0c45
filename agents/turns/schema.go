package turns

// Schema creates the package's tables, after those of the inbox.
const Schema = `
CREATE TABLE turns (
	id         INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
	request_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
	agent      TEXT NOT NULL,
	thread     TEXT NOT NULL,
	from_kind  TEXT NOT NULL,
	from_id    TEXT NOT NULL,
	entry      TEXT NOT NULL,
	subject    TEXT NOT NULL,
	state      TEXT NOT NULL,
	since      INTEGER NOT NULL,
	cause      TEXT NOT NULL DEFAULT '',
	usage      TEXT NOT NULL DEFAULT '{}',
	denied     TEXT NOT NULL DEFAULT '[]',
	crashes    INTEGER NOT NULL DEFAULT 0,
	again      INTEGER NOT NULL DEFAULT 0,
	exempt     INTEGER NOT NULL DEFAULT 0,
	told       INTEGER NOT NULL DEFAULT 0,
	header     TEXT NOT NULL DEFAULT '',
	reply_id   INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX turns_state ON turns (state, agent);
CREATE INDEX turns_conversation ON turns (agent, thread);
CREATE INDEX turns_request ON turns (request_id);
CREATE TABLE conversations (
	agent   TEXT NOT NULL,
	thread  TEXT NOT NULL,
	session TEXT NOT NULL, -- the tool's own id for it
	PRIMARY KEY (agent, thread)
) STRICT;
CREATE TABLE starts (
	agent  TEXT NOT NULL,
	thread TEXT NOT NULL,
	at     INTEGER NOT NULL
) STRICT;
CREATE INDEX starts_conversation ON starts (agent, thread, at);
CREATE TABLE spending (
	day           TEXT NOT NULL,
	agent         TEXT NOT NULL,
	turns         INTEGER NOT NULL,
	failures      INTEGER NOT NULL,
	cost          REAL NOT NULL,
	input_tokens  INTEGER NOT NULL,
	output_tokens INTEGER NOT NULL,
	PRIMARY KEY (day, agent)
) STRICT;`

// SteeringSchema adds what a turn takes over from others, and when its sender last heard anything.
const SteeringSchema = `
ALTER TABLE turns ADD COLUMN handover TEXT NOT NULL DEFAULT '{}';
ALTER TABLE turns ADD COLUMN silent_since INTEGER NOT NULL DEFAULT 0;
UPDATE turns SET silent_since = since WHERE state IN ('queued', 'held', 'running', 'offered', 'waiting');`
