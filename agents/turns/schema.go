package turns

// Schema creates the package's tables, after those of the inbox. Package work has since taken over the table of turns.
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

// UsageSchema adds what each sender has asked for and used, by day. It begins
// with what the turns that are still kept can tell.
const UsageSchema = `
CREATE INDEX turns_sender ON turns (from_id);
CREATE TABLE sender_spending (
	day           TEXT NOT NULL,
	from_kind     TEXT NOT NULL,
	from_id       TEXT NOT NULL,
	asked_at      INTEGER NOT NULL, -- the day's last request, or 0
	turns         INTEGER NOT NULL,
	failures      INTEGER NOT NULL,
	cost          REAL NOT NULL,
	input_tokens  INTEGER NOT NULL,
	output_tokens INTEGER NOT NULL,
	PRIMARY KEY (day, from_kind, from_id)
) STRICT, WITHOUT ROWID;
INSERT INTO sender_spending
SELECT date(since / 1000000, 'unixepoch', 'localtime'), from_kind, from_id, max(since),
	sum(header != '' OR state IN ('offered', 'answered')), sum(state = 'failed'), total(usage ->> 'cost'),
	coalesce(sum(usage ->> 'input_tokens'), 0), coalesce(sum(usage ->> 'output_tokens'), 0)
FROM turns GROUP BY 1, 2, 3;`

// FailureSchema counts each agent's failed turns since its last good one.
const FailureSchema = `
CREATE TABLE agent_failures (
	agent      TEXT PRIMARY KEY,
	failures   INTEGER NOT NULL,
	signed_out INTEGER NOT NULL,
	cause      TEXT NOT NULL,
	detail     TEXT NOT NULL,
	since      INTEGER NOT NULL
) STRICT;`
