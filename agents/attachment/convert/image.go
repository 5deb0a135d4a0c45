package convert

import (
	"bytes"
	"image/color"

	"github.com/kovidgoyal/imaging"
)

// longestSide is as much as the common models look at.
const longestSide = 2000

// scaleDown also turns a photo upright, since the note of how it was held is lost with the rest of its metadata.
func scaleDown(data []byte) ([]byte, error) {
	photo, err := imaging.Decode(bytes.NewReader(data), imaging.Backends(imaging.GO_IMAGE), imaging.AutoOrientation(true))
	if err != nil {
		return nil, err
	}
	photo = imaging.Fit(photo, longestSide, longestSide, imaging.Linear)
	var out bytes.Buffer
	err = imaging.Encode(&out, imaging.PasteOntoBackground(photo, color.White), imaging.JPEG, imaging.JPEGQuality(85))
	return out.Bytes(), err
}
