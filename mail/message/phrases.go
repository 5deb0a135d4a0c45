package message

import "correo/agents/base/lazyregexp"

// What mail clients write around quoted mail, in their languages.

const (
	emailAddress = `[^\s<>@]+@[^\s<>@]+\.[^\s<>@]+`
	clockTime    = `\b\d{1,2}(?:[:h]\d\d|\.\d\d(?:[ ,]|$))`
	year         = `(?:\b(?:19|20)\d\d|\b\d{1,2}[./-]\d{1,2}[./-]\d\d)\b`

	// wroteLast ends an attribution; wroteFirst may stand before the name or the date.
	wroteLast = `wrote|writes|a écrit|escribió|escreveu|ha scritto|va escriure|geschreven|geschrieben|a scris|yazdı|menulis|đã viết|` +
		`写道|寫道|書きました|작성|เขียนว่า|ने लिखा`
	wroteFirst = `schrieb|schreef|skrev|kirjoitti|kirjutas|napisał(?:\(a\)|a)?|pisze|napsal(?:\(a\)|a)?|napísal(?:\(a\)|a)?|írta|έγραψε|` +
		`(?:на)?писал(?:\(а\)|а)?|пишет|пише|написав|כתב|מאת|كتب`
)

var (
	hasAddress = lazyregexp.New(emailAddress)
	hasTime    = lazyregexp.New(clockTime)
	hasYear    = lazyregexp.New(year)

	// opensDated matches the start of "On 3 May…", "Mon, 3 May…" and "2026-05-03…".
	opensDated = lazyregexp.New(`(?i)^[-\s\p{Cf}]*(?:(?:on|at|in data|le|el|em|am|op|il|den|på|dne|dňa|dnia|w dniu|în|pe|pada|vào|στις|в|בתאריך|في)[ ,]|在|于|於|\d|[\p{L}-]{2,12}\.?,? \d)`)
	endsWrote  = lazyregexp.New(`(?i)(?:(?:` + wroteLast + `|` + wroteFirst + `)[\s\p{Cf}]*(?:[:：]|-{2,})|(?:^|\s)(?:` + wroteFirst + `)\s.*[:：])[\s\p{Cf}]*$`)
	// namedWrote captures the name in "Ana <ana@…> wrote:" and "Ana schrieb am 3. Mai:".
	namedWrote = lazyregexp.New(`(?i)^[-\s]*([^<>:]{0,80}?)\s*(?:<.*>\s*)?(?:(?:` + wroteLast + `|` + wroteFirst + `)\s*(?::|：|-{2,})$|(?:` + wroteFirst + `) .*\d|于\d)`)
	// gmailStamp matches "2026-05-03 10:15 GMT+02:00 Ana" and "2026/5/3 Ana <ana@…>".
	gmailStamp = lazyregexp.New(`^\d{4}[-/]\d\d?[-/]\d\d? (?:\d\d?:\d\d GMT[+-]\d\d:\d\d ([^<>:]+)(?:<.*>)?|([^<>:\d]+)<` + emailAddress + `>):?$`)
	// numericStamp matches `21.12.2026, 09:00, "Ana" <ana@…>:`.
	numericStamp = lazyregexp.New(`^\d\d?[./]\d\d?[./]\d{4}, \d\d?:\d\d, ([^<>:]*)<` + emailAddress + `>:$`)
	quoting      = lazyregexp.New(`(?i)^(?:quoting|zitat von|citando|citeren) .*<` + emailAddress + `>:$`)

	originalMarker = lazyregexp.New(`(?i)^[*\s]*[-_=]{2,}\s*(?:original (?:message|e?-?mail)|reply message|urspr(?:ü|ue)ngliche nachricht|original-?nachricht|` +
		`message d['’]origine|message original|mensaje original|mensagem original|messaggio originale|oorspronkelijk bericht|origineel bericht|` +
		`ursprungligt meddelande|originalmeddelande|oprindelig meddelelse|opprinnelig melding|alkuperäinen viesti|wiadomość oryginalna|` +
		`oryginalna wiadomość|původní (?:zpráva|e-mail)|исходное сообщение|原始邮件|原始郵件|邮件原件|回复的原邮件|元のメッセージ|원본 메[시일]지?)\s*[-_=]{2,}[*\s]*(?:$|\pL+ ?:.*@)`)
	forwardMarker = lazyregexp.New(`(?i)^[*\s]*(?:[-_=]{2,}\s*(?:forwarded (?:message|by)|weitergeleitete nachricht|message transféré|mensaje reenviado|` +
		`mensagem (?:re)?encaminhada|messaggio inoltrato|doorgestuurd bericht|vidarebefordrat meddelande|videresendt me|välitetty viesti|` +
		`wiadomość przekazana|přeposlaná zpráva|пересылаемое сообщение|пересланное сообщение|转发的?邮件|轉寄的?郵件|転送|전달된 메).{0,120}[-_=]{2,}[*\s]*|` +
		`(?:begin forwarded message|anfang der weitergeleiteten nachricht|début du message (?:réexpédié|transféré)|inicio del mensaje reenviado|` +
		`início da mensagem (?:re)?encaminhada|inizio messaggio inoltrato|begin doorgestuurd bericht|vidarebefordrat mejl|` +
		`начало переадресованного сообщения|転送されたメッセージ|下面是被转发的邮件)\s*[:：])$`)
	rule = lazyregexp.New(`^[*\s]*[-_=—]{8,}[*\s]*$`)

	// labelled captures the two halves of "From: Ana", also as "*From:* Ana".
	labelled     = lazyregexp.New(`^\*{0,2}([\p{L}\p{M}][\p{L}\p{M} \x{3000}-]{0,24}?)\s*[:：]\*{0,2}\s*(.*)$`)
	fromLabel    = lazyregexp.New(`(?i)^(?:from|von|de|da|van|från|fra|od|от|від|lähettäjä|feladó|kimden|από|de la|dari|từ|发件人|寄件者|差出人|送信者|보낸 ?사람|מאת|من)$`)
	dateLabel    = lazyregexp.New(`(?i)^(?:sent|date|gesendet|datum|envoyé|enviad[oa](?: el| em)?|fecha|data|inviato|verzonden|skickat|sendt|dato|wysłano|odesláno|отправлено|дата|надіслано|lähetetty|elküldve|gönderildi|tarih|发送时间|日期|时间|寄件日期|送信日時|日付|보낸 ?날짜|날짜|נשלח)$`)
	subjectLabel = lazyregexp.New(`(?i)^(?:subject|betreff|objet|asunto|assunto|oggetto|onderwerp|ämne|emne|temat|předmět|тема|aihe|tárgy|konu|θέμα|主题|主旨|件名|제목|נושא|الموضوع)$`)

	replyPrefix   = lazyregexp.New(`(?i)^(?:\[[^\]]*\]\s*)*(?:re|aw|sv|vs|antw|odp|res|r|rif|ynt|ответ|回复|回覆|答复)(?:\[\d+\])?\s*[:：]`)
	forwardPrefix = lazyregexp.New(`(?i)^(?:\[[^\]]*\]\s*)*(?:fwd?|wg|tr|rv|enc|i|vb|vl|pd|doorst|ilt|tov(?:ábbítás)?|videresendt?|пересл|προωθ|πρθ|转发|轉寄|転送|전달)\s*[:：]`)
	anyPrefixes   = lazyregexp.New(`^(?:\[[^\]]*\]\s*|\p{L}{1,6}(?:\[\d+\])?\s*[:：]\s*)*`)

	signature   = lazyregexp.New(`(?i)^(?:(?:-- ?|_{20,})\n|--$|(?:sent from my|get outlook for|envoyé de mon|enviado desde mi|enviado do meu|inviato da|von meinem) (?:i?phone|ipad|ios|android|galaxy|samsung)\b.{0,40}$)`)
	pointsBelow = lazyregexp.New(`(?i)\b(?:in-?line|below|in (?:red|blue|green|bold|caps)|unten|ci-dessous|abajo|entre líneas|abaixo|sotto|hieronder|nedan|poniżej)\b|ниже|下記|见下|如下`)
	// answerWord makes what is "below" the sender's own, and not the mail to work on.
	answerWord = lazyregexp.New(`(?im)\b(?:(?:my|our|see|with) (?:\w+ )?(?:notes|feedback|thoughts|edits)|(?:my|our) (?:answer|reply|response)|answers|answered|replies|replied|responses|comments|see (?:below|in-?line)|` +
		`antworten|kommentare|anmerkungen|réponses|commentaires|respuestas|comentarios|respostas|risposte|commenti|antwoorden|odpowiedzi)\b|^in-?line\W*$|ответы|комментарии|回答|回复`)
)
