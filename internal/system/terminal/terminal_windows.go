package terminal

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// Open opens this process's console, for reading and for writing. It fails if there is none.
func Open() (in, out *os.File, err error) {
	if in, err = os.OpenFile("CONIN$", os.O_RDWR, 0); err != nil {
		return nil, nil, err
	}
	if !Is(in) {
		return nil, nil, errors.Join(errors.New("the process has no console"), in.Close())
	}
	if out, err = os.OpenFile("CONOUT$", os.O_RDWR, 0); err != nil {
		return nil, nil, errors.Join(err, in.Close())
	}
	return in, out, nil
}

// sameFile asks the kernel, because os.SameFile takes any two pipes for the same one on Windows.
func sameFile(a, b *os.File) bool {
	compare := windows.NewLazySystemDLL("kernelbase.dll").NewProc("CompareObjectHandles")
	if compare.Find() != nil {
		return a.Fd() == b.Fd()
	}
	same, _, _ := compare.Call(a.Fd(), b.Fd())
	return uint32(same) != 0
}
