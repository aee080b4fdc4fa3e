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

// watchCaller asks whether the parent process has ended, since only a write would show that a pipe has lost its reader.
func watchCaller() (hasLeft func() bool, release func()) {
	parent, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(os.Getppid()))
	if err != nil {
		return func() bool { return false }, func() {}
	}
	return func() bool {
		event, err := windows.WaitForSingleObject(parent, 0)
		return err == nil && event == windows.WAIT_OBJECT_0
	}, func() { _ = windows.CloseHandle(parent) }
}
