package fileutil

import (
	"os"

	"golang.org/x/sys/windows"
)

// OpenWithoutWaiting is needed only where a named pipe can lie among files.
const OpenWithoutWaiting = 0

func singlyLinked(f *os.File) bool {
	var info windows.ByHandleFileInformation
	return windows.GetFileInformationByHandle(windows.Handle(f.Fd()), &info) == nil && info.NumberOfLinks == 1
}
