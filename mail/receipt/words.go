package receipt

import "correo/agents/base/lazyregexp"

// The words by which links and codes are known. Stems stand for their
// inflections, and for the languages that share them.
var (
	// verifyWord names the purpose of a verification mail.
	verifyWord = lazyregexp.New(`(?i)v[eé]rif|confirm|conferm|a[ck]tiv(?:at|ar|a\b|er|ez|ier|eer|e su|e tu)|attiva|\bativ[ae]|valida|valide[rz]|magic|reset|` +
		`invit(?:ation|aci|ad|ed|é)|(?:accept|acept|accett)\pL* (?:\pL+ |l['’])?invit|` +
		`(?:set|choose|create|change) (?:a |your )?(?:new )?password|(?:complete|finish) (?:your )?(?:sign|regist|set)|` +
		`best(?:ä|ae)tig|zurück(?:zu)?setz|réinitialis|restablec|redefin|reimpost|bevestig|bekr[äæe]ft|vahvist|potwierd|weryfik|aktyw|potvr|ověř|doğrula|onayla|` +
		`подтвер|підтверд|активир|сброс|επιβεβα|xác (?:nhận|minh|thực)|ยืนยัน|確認|認証|再設定|本登録|验证|驗證|确认|激活|重置|인증|확인|تأكيد|تحقق|تفعيل|אימות|לאמת|सत्यापित|पुष्टि`)
	// enterWord names a link that is a verification only if it carries a token.
	enterWord = lazyregexp.New(`(?i)(?:sign|log)[ _-]?(?:in|on)\b|\bauth|callback|recover|anmeld|einlogg|conne(?:ct|x)|iniciar? sesión|entrar|acced|inloggen|zaloguj|войти|ログイン|登录|登入|로그인`)
	// proceedLabel is a whole label that only a mail's main button has.
	proceedLabel = lazyregexp.New(`(?i)^\PL*(?:continue|proceed|get started|click here|continuar|continuer|continua|weiter|fortfahren|doorgaan)\PL*$`)
	// joinWord makes an "invite" one to accept, and not one to pass on.
	joinWord = lazyregexp.New(`(?i)\b(?:join|accept)\b`)
	// referral asks the reader to invite others.
	referral = lazyregexp.New(`(?i)\binvit(?:e|ez|er|a|ar) (?:\pL+ ){0,2}(?:friend|team|colleague|co-?worker|people|others|member|user|someone|ami|collègue|équipe|equipo)|` +
		`\b(?:send|share|manage) (?:\pL+ ){0,2}invit|\brefer(?:ral| a | your )|\b(?:code|link) (?:for|with) (?:a |your )?friends?\b`)
	// resetWord names the link that any mail about an account may offer.
	resetWord = lazyregexp.New(`(?i)reset|forgot|zurück(?:zu)?setz|vergessen|réinitialis|oublié|restablec|redefin|reimpost|сброс|再設定|重置`)
	// alertWord tells news of a sign-in from an offer of one.
	alertWord = lazyregexp.New(`(?i)\b(?:new|neuer?|nouvelle|nuevo|nuovo|novo) (?:sign|log|device|anmeld|conne|inicio|access)|unusual|suspicious|alert|detected|attempt|failed|success`)
	// doneWord is a verification spoken of in the past, as a welcome does.
	doneWord = lazyregexp.New(`(?i)verified|confirmed|activated|for (?:verifying|confirming)|(?:verific|confirm|activ)ad[oa]|confirmée?|wurde bestätigt|(?:order|booking|payment) confirmation`)
	// genericPage is a page that is the same for everyone.
	genericPage = lazyregexp.New(`(?i)invit|reset|password`)
	welcomeWord = lazyregexp.New(`(?i)welcome|bienvenid|bienvenue|willkommen|benvenut|bem-vind|welkom|välkommen|witaj|добро пожаловать|ようこそ|欢迎|환영`)
	// unrelatedWord names the links that stand around the one that matters.
	unrelatedWord = lazyregexp.New(`(?i)unsub|opt[ _-]?out|\b(?:help|support|faq|privacy|terms|legal|logo|preferences|docs|blog|report|abuse|decline|cancel|deny|reject|revoke)\b|(?:^|[ /])contact\b|` +
		`(?:view|track|manage) (?:\w+ )?(?:order|booking|invoice|receipt|package|shipment)|` +
		`view (?:\w+ ){0,3}(?:in (?:a |your )?browser|online)|learn more|follow us|get the app|app store|google play|twitter|facebook|linkedin|instagram|youtube|abmelden|abbestell|hilfe|datenschutz|impressum|désabonn|désinscri|\baide\b|confidentialité|` +
		`darse de baja|darte de baja|ayuda|ajuda|privacidad|descadastr|disiscri|aiuto|afmelden|wypisz|отписат|помощь|配信停止|ヘルプ|退订|帮助|수신 ?거부`)
	// notYouPhrase introduces the link for whoever did not ask for the mail.
	notYouPhrase = lazyregexp.New(`(?i)(?:did|was|is)(?: not|n['’]t) (?:you|me|request|sign|create|ask|make|try|initiate)|\bnot (?:you|me)\b|not[_-]me|don['’]t recogni|` +
		`nicht (?:von ihnen|angefordert)|n['’]êtes pas|n['’]avez pas|si no (?:has|fuiste|solicit)|se (?:você )?não|non sei stato|если (?:это )?(?:были )?не вы`)
	// ignorePhrase ends such a sentence without offering a link.
	ignorePhrase = lazyregexp.New(`(?i)ignor|disregard|otherwise`)
	// fallback introduces a link that repeats the button above it.
	fallback = lazyregexp.New(`(?i)paste|kopier|copi[ae]|collez|button (?:does|is|did|not)|(?:not|n['’]t) work|trouble (?:clicking|with)`)

	codeWord = lazyregexp.New(`(?i)codes?\b|c[oó]digo|codice|\bcodul\b|kod(?:u|e|en|unuz)?\b|kód|koodi|\b(?:otp|pin|tan|2fa)\b|(?:one[ -]time|temporary) pass|einmalpasswort|\bclave\b|` +
		`код|κωδικ|\bmã|รหัส|コード|(?:認証|確認|暗証)番号|ワンタイム|验证码|驗證碼|校验码|動態密碼|动态码|確認碼|代码|代碼|코드|인증 ?번호|رمز|كود|کد|קוד|कोड|ओटीपी`)
	// otherCode is a code that verifies nothing.
	otherCode = lazyregexp.New(`(?i)(?:promo(?:tion(?:al)?)?|coupon|discount|voucher|referral|reference|customer|client|product|gift|zip|postal|post|area|country|error|status|source|colou?r|tracking|booking|qr|gutschein|rabatt)[ -]?codes?|` +
		`c[oó]d(?:e|igo|ice) (?:postale?|(?:de )?cliente?|de référence|promo\pL*|de (?:réduction|descuento|desconto)|sconto)|промокод|(?:错误|錯誤|优惠|優惠|折扣|邮政|源)代[码碼]`)
	// offer follows a coupon.
	offer = lazyregexp.New(`(?i)\d ?%|\d off\b|discount|checkout|rabatt|descuento|réduction`)
	// otherNumber ends the words before a number that is no code. Its group is an "is" or a colon.
	otherNumber = lazyregexp.New(`(?i)(?:\b(?:order|invoice|receipt|ticket|case|ref|reference|account|customer|member|user|id|phone|tel|fax|mobile|call|support|ending|suite|box|zip|version|port|colou?r|copyright|until|expires|othercode|` +
		`bestell\pL*|rechnung\pL*|kunden\pL*|telefon\pL*|commande|facture|tél\pL*|pedido|factura|tel[eé]fono|ordine|zamówieni\pL*)|заказ\pL*|注文|電話|订单|电话|주문|©|\bnr|nº|n°|№)` +
		`(?:[ .]*(?:number|no|nr|id|us|at|on|in|with|numéro|número|番号|号|번호))*[ .]*((?:is|es|est|ist)?\s*[:：|]?)\s*$`)
	// accountName ends the words before the name that one signs in with.
	accountName = lazyregexp.New(`(?i)(?:^|\n|, )\W*(?:(?:your|ihr|dein|votre|tu) (?:\w+ )?)?(?:log-?in|user ?name|benutzername|identifiant|usuario)(?: name)?\s*(?:(?:is|ist|lautet|est|es)\s*:?|:)\s*$`)
	// pointer sends the reader to a code that stands on its own.
	pointer = lazyregexp.New(`(?i)\b(?:use|enter|type|copy|paste|below|follow(?:s|ing)|here|folgend\pL*|unten|suivant|ci-dessous|siguiente|seguinte|abaixo|seguente)\b|下|次の|아래|다음|ниже`)
	// commandWord ends the words before a long token that is to be pasted or mailed back.
	commandWord = lazyregexp.New(`(?i)\b(?:confirm|verify|activate|approve|token|(?:activation|confirmation|verification) key)(?: is)?:?\s+$`)
	// headingWord is a word that mail often sets in capitals.
	headingWord = lazyregexp.New(`^(?:WELCOME|HELLO|THANKS|REGARDS|CHEERS|IMPORTANT|NOTICE|WARNING|ATTENTION|CAUTION|SECURITY|SUPPORT|ACCOUNT|CONTINUE|SUBMIT|LOGIN|` +
		`READY|BELOW|ABOVE|INSIDE|VALID|INVALID|NEVER|PLEASE|PRIVATE|PERSONAL|SECRET|CONFIDENTIAL|UNDEFINED|ONE-TIME|TWO-STEP|WICHTIG|ACHTUNG|IMPORTANTE|` +
		`EXPIRE[SD]|REQUIRED|ENCLOSED|ATTACHED|WAITING|PENDING)$`)
	// unit begins the words after a quantity, or after a house number.
	unit = lazyregexp.New(`^(?:[%€$£年月円元원]| ?(?i:px|usd|eur|gbp|seconds|minutes|hours|days|points|credits|users)\b|(?: \p{Lu}\pL+){1,3} (?:St|Street|Ave|Avenue|Rd|Road|Blvd|Way|Parkway|Drive)\b)`)
	// introduces ends the words that hand over a code.
	introduces = lazyregexp.New(`(?i)(?:[:：=]|\b(?:is|es|est|ist|lautet|är|er|to|enter|use)|[èéは为是為은는])[\s"'“«「【*\[(]*$`)
)
