package theme

import (
	"bufio"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/cancelreader"
	"github.com/muesli/termenv"
	"golang.org/x/term"
)

// Detect works out the look of the terminal from NO_COLOR, CORREO_THEME and, if
// neither settles it, by asking. Only the full-screen console calls it.
func Detect(in, out *os.File) (Look, error) {
	look := Look{Profile: termenv.NewOutput(out, termenv.WithTTY(true)).ColorProfile(), NoColor: termenv.EnvNoColor()}
	if look.Profile == termenv.Ascii {
		look.Profile, look.NoColor = termenv.ANSI, true
	}
	switch choice := os.Getenv("CORREO_THEME"); strings.ToLower(choice) {
	case "dark":
	case "light":
		look.Light = true
	case "", "auto":
		look.Light = !look.NoColor && runtime.GOOS != "windows" && isLight(askBackground(in, out))
	default:
		return look, fmt.Errorf("CORREO_THEME is %q; set it to light, dark or auto", choice)
	}
	return look, nil
}

// askBackground returns the terminal's answer. termenv would not ask under tmux,
// and would wait five seconds on a silent terminal.
func askBackground(in, out *os.File) string {
	before, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return ""
	}
	defer func() { _ = term.Restore(int(in.Fd()), before) }()
	reader, err := cancelreader.NewReader(in)
	if err != nil {
		return ""
	}
	defer reader.Close()
	defer time.AfterFunc(time.Second, func() { reader.Cancel() }).Stop()
	// Every terminal answers the second question, which marks the end of the first answer.
	_, _ = out.WriteString(ansi.RequestBackgroundColor + ansi.RequestCursorPositionReport)
	answer, _ := bufio.NewReader(reader).ReadString('R')
	return answer
}

func isLight(answer string) bool {
	rgb := regexp.MustCompile(`(?i)rgba?:([0-9a-f]{2})\w*/([0-9a-f]{2})\w*/([0-9a-f]{2})`).FindStringSubmatch(answer)
	if rgb == nil {
		return false
	}
	var luma float64
	for i, weight := range []float64{0.299, 0.587, 0.114} {
		level, _ := strconv.ParseUint(rgb[i+1], 16, 8)
		luma += weight * float64(level)
	}
	return luma > 127
}
