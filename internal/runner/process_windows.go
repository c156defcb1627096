package runner

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/windows"
)

const (
	// shellName is found on the PATH, where Git for Windows and MSYS2 put it.
	shellName = "sh"
	// shellYouth is how long a shell takes new jobs: here a lock cannot be shared between folders.
	shellYouth = 0
	// ownPID prints the shell's Windows process id, which is not its $$.
	ownPID = `echo "$(cat /proc/$$/winpid)"`
)

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

// Room returns what the disk of a folder can still take, or −1 if it does not say.
func Room(folder string) Size {
	var room uint64
	if name, err := windows.UTF16PtrFromString(folder); err != nil || windows.GetDiskFreeSpaceEx(name, &room, nil, nil) != nil {
		return -1
	}
	return Size(min(room, 1<<60))
}

// occupied is what a file takes of a disk.
func occupied(info os.FileInfo) Size { return Size(info.Size()) }

// createLocked needs no lock call: an open file cannot be opened for deletion elsewhere.
func createLocked(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o666)
}

func isLocked(path string) (bool, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return false, err
	}
	const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	handle, err := windows.CreateFile(name, windows.DELETE, shareAll, nil, windows.OPEN_EXISTING, 0, 0)
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	return false, windows.CloseHandle(handle)
}

func endTree(leader int, _ string) {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader)).Run() // It may just have ended.
}
