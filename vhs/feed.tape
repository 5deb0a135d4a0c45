# Mail arrives, most of it is dropped, and one request gets its answer.
Output feed.gif
Source look.tape

Hide
Type "correo demo" Enter
Wait+Screen /Who may write/
Show
Sleep 4.5s

Type "w" Sleep 600ms
Type "First contact" Enter
Type "Hello, scout. What can you tell me about this mail?" Sleep 500ms Enter
Wait+Screen /has answered/
Sleep 3s

Type "4" Sleep 4s
Type "1" Sleep 500ms
Sleep 2s

Hide
Type "q" Sleep 1s
