# From an empty home to a first answered mail. The program in stage/ plays the provider and the sender.
Output wizard.gif
Source look.tape

Hide
Type "stage" Enter
Wait+Screen /Welcome/
Show
Sleep 2s

Type "agents@example.com" Sleep 500ms Enter
Wait+Screen /App password/
Sleep 3.5s
Type@10ms "4x7k9m2p8w3n6r5t" Sleep 700ms Enter

Wait+Screen /first agent/
Sleep 1.5s
Down Sleep 1.5s
Down Type "my-agent" Sleep 500ms
Ctrl+T Sleep 2.5s
Enter

Wait+Screen /something breaks/
Sleep 2s
Type "A" Sleep 1.5s Type "y"
Wait+Screen /✓ sent/
Sleep 4s

Hide
Type "q" Sleep 1s
