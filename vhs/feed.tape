# Mail arrives and most of it is dropped. One request is answered, one is stopped, and one waits for permission.
Output feed.gif
Source look.tape

Hide
Type "correo demo" Enter
Wait+Screen@40s /signup-demo accepted/
Type@1ms "wFirst contact" Enter Type@1ms "Hello, scout. What can you tell me about this mail?" Enter
Wait+Screen@40s /1 answered/
Type@1ms "1wOld branches" Enter Type@1ms "Delete the merged branches." Enter
Wait+Screen@40s /asks/
Type@1ms "1wYearly report" Enter Type@1ms "Read it all, even if that is slow." Enter
Type "1"
Wait+Screen@40s /reading page/
Show
Sleep 4s

Type "n" Sleep 1.5s
Type "a" Sleep 2.5s
Type "y" Sleep 1.5s
Escape Sleep 1s

Type "G" Sleep 1s
Type "c" Sleep 1.5s Type "y" Sleep 3s

Type "d" Sleep 1s Enter Sleep 3.5s
Escape Sleep 200ms Escape Sleep 1.5s

Hide
Type "q" Sleep 1s
