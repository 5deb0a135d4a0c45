package inbox

import (
	"context"
	"strings"
	"unicode"
	"unicode/utf8"

	"correo/agents/store"
)

// SearchSchema indexes the words of every message, without case or accents. The
// index holds no copy of the text, and a deleted message's words are erased from it.
const SearchSchema = `
CREATE VIRTUAL TABLE message_words USING fts5(subject, text, content = messages, content_rowid = id,
	tokenize = 'unicode61 remove_diacritics 2', columnsize = 0);
INSERT INTO message_words (message_words, rank) VALUES ('secure-delete', 1);
INSERT INTO message_words (message_words) VALUES ('rebuild');
CREATE TRIGGER index_message AFTER INSERT ON messages BEGIN
	INSERT INTO message_words (rowid, subject, text) VALUES (new.id, new.subject, new.text);
END;
CREATE TRIGGER unindex_message AFTER DELETE ON messages BEGIN
	INSERT INTO message_words (message_words, rowid, subject, text) VALUES ('delete', old.id, old.subject, old.text);
END;
CREATE TRIGGER reindex_message AFTER UPDATE OF subject, text ON messages BEGIN
	INSERT INTO message_words (message_words, rowid, subject, text) VALUES ('delete', old.id, old.subject, old.text);
	INSERT INTO message_words (rowid, subject, text) VALUES (new.id, new.subject, new.text);
END;`

const (
	maxTerms  = 32
	minPrefix = 3 // letters, from which a word also finds the words that begin with it
)

// Terms are the words of a search.
type Terms struct {
	match    string   // an FTS5 query
	unspaced []string // words in scripts without spaces, which the index cannot find inside a sentence
}

// ParseTerms takes any text for words to be found. Nothing in it is an operator.
func ParseTerms(typed string) (t Terms) {
	words := strings.FieldsFunc(strings.ToValidUTF8(typed, " "), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	for _, word := range words[:min(len(words), maxTerms)] {
		core := strings.TrimFunc(word, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) })
		last := core[strings.LastIndexFunc(core, unicode.IsPunct)+1:]
		switch phrase := ` "` + strings.ReplaceAll(core, `"`, " ") + `"`; {
		case core == "":
		case strings.ContainsFunc(core, isUnspaced):
			t.unspaced = append(t.unspaced, core)
		case utf8.RuneCountInString(last) >= minPrefix:
			t.match += phrase + "*"
		default:
			t.match += phrase
		}
	}
	return t
}

func isUnspaced(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

// Search gives the matching messages to more, newest first, until it returns false.
// They come without their text, their files and their status.
func Search(ctx context.Context, q store.Querier, t Terms, more func(Message) bool) error {
	const columns = `SELECT m.id, from_kind, from_id, to_kind, to_id, thread, type, notice, place, m.subject, created_at `
	query, order, args := columns+`FROM message_words(?) w CROSS JOIN messages m ON m.id = w.rowid WHERE true`, `w.rowid`, []any{t.match}
	if t.match == "" && t.unspaced == nil {
		return nil
	} else if t.match == "" {
		query, order, args = columns+`FROM messages m WHERE true`, `m.id`, nil
	}
	for _, word := range t.unspaced {
		query, args = query+` AND (instr(m.subject, ?) OR instr(m.text, ?))`, append(args, word, word)
	}
	rows, err := q.QueryContext(ctx, query+` ORDER BY `+order+` DESC`, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var m Message
		err := rows.Scan(&m.ID, &m.From.Kind, &m.From.ID, &m.To.Kind, &m.To.ID, &m.Thread, &m.Type, &m.Notice, &m.Place, &m.Subject, store.Time(&m.CreatedAt))
		if err != nil {
			return err
		}
		if !more(m) {
			break
		}
	}
	return rows.Err()
}

// Snippets returns a few words of each message, from around what was found in it.
func Snippets(ctx context.Context, q store.Querier, t Terms, ids []int64) (map[int64]string, error) {
	// The + keeps the ids from the index, which would run the whole search once for each.
	query, term := `SELECT rowid, snippet(message_words, 1, '', '', '…', 16) FROM message_words(?1)
		WHERE rowid >= (SELECT min(value) FROM json_each(?2)) AND +rowid IN (SELECT value FROM json_each(?2))`, t.match
	if t.unspaced != nil {
		query, term = `SELECT id, substr(text, max(1, instr(text, ?1) - 15), 60) FROM messages WHERE id IN (SELECT value FROM json_each(?2))`, t.unspaced[0]
	}
	found := map[int64]string{}
	if len(ids) == 0 {
		return found, nil
	}
	_, err := store.All(ctx, q, func(row store.Row) (id int64, err error) {
		var text string
		err = row.Scan(&id, &text)
		found[id] = text
		return id, err
	}, query, term, store.JSON(&ids))
	return found, err
}
