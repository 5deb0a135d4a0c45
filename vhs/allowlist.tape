# An address is added, a public provider is refused, a domain asks first, and a removal is undone.
Output allowlist.gif
Source look.tape

Hide
Type "correo demo" Enter
Wait+Screen /signup-demo/
Shift+Tab
Show
Sleep 1s

Type "a" Sleep 400ms
Type "Ana Ruiz <ana@example.com>" Sleep 400ms Enter Sleep 2s

Type "a" Sleep 400ms
Type "gmail.com" Sleep 400ms Enter Sleep 3s
Ctrl+U Type "example.org" Sleep 400ms Enter Sleep 2.5s
Type "y" Sleep 2s

Up Sleep 300ms Up Sleep 500ms
Type "d" Sleep 2s
Type "z" Sleep 2.5s

Hide
Type "q" Sleep 1s
