package work

// DismissedSchema is format 2's table of the failures that the operator has seen. [Schema] replaces it.
const DismissedSchema = `CREATE TABLE dismissed_failures (request INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE, failed_at INTEGER NOT NULL) STRICT`

// Schema creates the package's tables. It follows those of package turns, whose table
// of turns held a state for each turn, and makes one row for each request out of that.
const Schema = tables + fromTurns

const tables = `
ALTER TABLE turns RENAME TO old_turns;
CREATE TABLE requests (
	id           INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
	agent        TEXT NOT NULL,
	thread       TEXT NOT NULL,
	from_kind    TEXT NOT NULL,
	from_id      TEXT NOT NULL,
	entry        TEXT NOT NULL,
	subject      TEXT NOT NULL,
	state        TEXT NOT NULL,
	since        INTEGER NOT NULL,
	cause        TEXT NOT NULL DEFAULT '',
	hold         TEXT NOT NULL DEFAULT '',
	turn         INTEGER NOT NULL,
	merged_into  INTEGER NOT NULL DEFAULT 0,
	question     INTEGER NOT NULL DEFAULT 0,
	answer       INTEGER NOT NULL DEFAULT 0,
	mail         INTEGER NOT NULL DEFAULT 0,
	handover     TEXT NOT NULL DEFAULT '{}',
	again        INTEGER NOT NULL DEFAULT 0,
	crashes      INTEGER NOT NULL DEFAULT 0,
	exempt       INTEGER NOT NULL DEFAULT 0,
	told         INTEGER NOT NULL DEFAULT 0,
	limit_told   INTEGER NOT NULL DEFAULT 0,
	was_paused   INTEGER NOT NULL DEFAULT 0,
	silent_since INTEGER NOT NULL,
	dismissed    INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX requests_state ON requests (state, agent);
CREATE INDEX requests_conversation ON requests (agent, thread, turn);
CREATE INDEX requests_sender ON requests (from_id);
CREATE INDEX requests_merged ON requests (merged_into) WHERE merged_into > 0;
CREATE TABLE turns (
	id      INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
	request INTEGER NOT NULL REFERENCES requests ON DELETE CASCADE,
	since   INTEGER NOT NULL,
	reply   INTEGER NOT NULL DEFAULT 0,
	usage   TEXT NOT NULL DEFAULT '{}',
	denied  TEXT NOT NULL DEFAULT '[]',
	header  TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE INDEX turns_of_request ON turns (request);
CREATE TABLE drafts (
	id      INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
	request INTEGER NOT NULL REFERENCES requests ON DELETE CASCADE,
	final   INTEGER NOT NULL -- it closes its request
) STRICT;
CREATE INDEX drafts_request ON drafts (request);
CREATE TABLE deliveries (
	request   INTEGER NOT NULL REFERENCES requests ON DELETE CASCADE,
	recipient TEXT NOT NULL,
	mail      INTEGER NOT NULL,
	state     TEXT NOT NULL,
	cause     TEXT NOT NULL,
	PRIMARY KEY (request, recipient)
) STRICT, WITHOUT ROWID;
CREATE INDEX deliveries_mail ON deliveries (mail);
`

const fromTurns = `
-- Of a request's turns, work in hand counts first, the oldest of it. Otherwise the latest end does.
INSERT INTO requests (id, agent, thread, from_kind, from_id, entry, subject, state, since, cause, turn,
	question, handover, again, crashes, exempt, told, silent_since)
SELECT request_id, agent, thread, from_kind, from_id, entry, subject, state, since, cause, id,
	iif(state = 'asking', coalesce(handover ->> 'question', 0), 0), json_remove(handover, '$.earlier', '$.question'),
	again, crashes, exempt, ever_told, silent_since
FROM (SELECT *, max(told) OVER (PARTITION BY request_id) AS ever_told, row_number() OVER (PARTITION BY request_id ORDER BY
	CASE state WHEN 'running' THEN 1 WHEN 'asking' THEN 1 WHEN 'queued' THEN 2 WHEN 'held' THEN 2 WHEN 'offered' THEN 2
		WHEN 'merged' THEN 3 WHEN 'waiting' THEN 4 WHEN 'failed' THEN 5 WHEN 'expired' THEN 5 ELSE 6 END,
	iif(state IN ('queued', 'held'), id, -id)) AS rank FROM old_turns)
WHERE rank = 1;

INSERT INTO turns SELECT id, request_id, since, reply_id, usage, denied, header FROM old_turns;

-- A draft was a reply to mail that had no place yet.
INSERT INTO drafts SELECT messages.id, in_reply_to, status IN ('completed', 'cancelled')
FROM messages JOIN requests ON requests.id = in_reply_to
WHERE place = 0 AND type = 'reply' AND to_kind NOT IN ('instance', 'operator');
DROP INDEX messages_withheld;

UPDATE requests SET hold = iif(cause LIKE '% is not in config.yaml', 'agent', 'limit') WHERE state = 'held';

UPDATE requests SET answer = coalesce((SELECT max(id) FROM messages WHERE in_reply_to = requests.id
	AND type = 'reply' AND place > 0 AND NOT notice AND status IN ('completed', 'cancelled')), 0)
WHERE (SELECT status FROM messages WHERE id = requests.id) IN ('completed', 'cancelled');

-- A pull agent's progress, and the end of a wait, were known only from the message.
UPDATE requests SET state = CASE
	WHEN m.status = 'cancelled' AND answer = 0 THEN 'cancelled'
	WHEN m.status IN ('completed', 'cancelled') OR state = 'answered' THEN 'answered'
	WHEN state = 'waiting' THEN 'waiting'
	WHEN m.status = 'blocked' THEN 'blocked'
	WHEN m.status = 'queued' AND m.acknowledged_at = 0 THEN 'offered'
	ELSE 'taken' END
FROM messages AS m WHERE m.id = requests.id AND state IN ('offered', 'waiting', 'answered');
UPDATE requests SET cause = 'for a colleague''s answer' WHERE state = 'waiting';
UPDATE requests SET state = 'draft' WHERE state IN ('answered', 'cancelled') AND id IN (SELECT request FROM drafts WHERE final);

-- The turn that took mail over kept a list of it. Merged requests now share that one's end.
UPDATE requests SET merged_into = taken.newest
FROM (SELECT value AS id, max(request_id) AS newest FROM old_turns, json_each(handover, '$.earlier') GROUP BY value) AS taken
WHERE taken.id = requests.id AND state = 'merged';
UPDATE requests SET (state, since, cause, dismissed) = (later.state, later.since, later.cause, true)
FROM requests AS later WHERE later.id = requests.merged_into AND later.state IN ('failed', 'cancelled', 'expired');

UPDATE requests SET dismissed = true WHERE id IN (SELECT request FROM dismissed_failures WHERE failed_at >= since);
DROP TABLE dismissed_failures;
DROP TABLE old_turns;`

// ReportSchema adds what Correo has seen each turn do, what it says of that under an answer, and what is always allowed.
const ReportSchema = `
ALTER TABLE turns ADD COLUMN activity TEXT NOT NULL DEFAULT '{}';
CREATE TABLE reports (answer INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE, report TEXT NOT NULL) STRICT;
CREATE TABLE always_allowed (
	request    INTEGER NOT NULL REFERENCES requests ON DELETE CASCADE, -- at which it was asked
	allowed_by TEXT NOT NULL, -- an address, or '' for the operator
	call       TEXT NOT NULL
) STRICT;
CREATE INDEX always_allowed_request ON always_allowed (request);`
