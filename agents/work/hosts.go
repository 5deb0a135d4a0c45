package work

import (
	"correo/agents/sandbox/proxy"
	"correo/agents/store"
)

// HostsSchema keeps the hosts that senders have opened.
const HostsSchema = `
CREATE TABLE opened_hosts (
	request   INTEGER NOT NULL REFERENCES requests ON DELETE CASCADE, -- any of its conversation
	host      TEXT NOT NULL,
	opened_by TEXT NOT NULL,
	PRIMARY KEY (request, host, opened_by)
) STRICT, WITHOUT ROWID;`

// RefusedHosts lists the hosts that the turns of a conversation were kept from, the latest first. Where answers
// are reviewed, only those that have passed count: a name is words that the agent chose.
func RefusedHosts(tx *store.Tx, agent, thread string, reviewed bool) ([]proxy.Refusal, error) {
	source := `activity`
	if reviewed {
		source = `(SELECT report FROM reports WHERE answer = turns.reply AND answer NOT IN (SELECT id FROM drafts))`
	}
	return store.All(store.InTx, tx, func(row store.Row) (refusal proxy.Refusal, err error) {
		err = row.Scan(store.JSON(&refusal))
		return refusal, err
	}, `SELECT value FROM requests JOIN turns ON request = requests.id, json_each(`+source+`, '$.blocked')
		WHERE agent = ? AND thread = ? ORDER BY turns.id DESC`, agent, thread)
}

// OpenHost lets the turns of one conversation reach a host, on a sender's word.
func OpenHost(tx *store.Tx, agent, thread, host, by string) error {
	_, err := tx.Exec(`INSERT OR IGNORE INTO opened_hosts SELECT max(id), ?, ? FROM requests WHERE agent = ? AND thread = ?`, host, by, agent, thread)
	return err
}

// OpenedHosts lists those of a request's conversation. The word of someone who is off the list does not count.
func (s *Service) OpenedHosts(tx *store.Tx, r Request) (hosts []string, err error) {
	type opened struct{ host, by string }
	all, err := store.All(store.InTx, tx, func(row store.Row) (o opened, err error) {
		err = row.Scan(&o.host, &o.by)
		return o, err
	}, `SELECT host, opened_by FROM requests JOIN opened_hosts ON request = id WHERE agent = ? AND thread = ?`, r.Agent, r.Thread)
	for _, o := range all {
		if s.listed(o.by) {
			hosts = append(hosts, o.host)
		}
	}
	return hosts, err
}
