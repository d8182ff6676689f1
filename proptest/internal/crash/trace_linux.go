package crash

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// syscallInfo is the kernel's ptrace_syscall_info, as far as a call's entry fills it.
type syscallInfo struct {
	op     uint8
	_      [23]byte
	number uint64
	args   [6]uint64
}

var callNames = map[uint64]string{
	unix.SYS_WRITE: "write", unix.SYS_PWRITE64: "write", unix.SYS_WRITEV: "write", unix.SYS_PWRITEV: "write", unix.SYS_FTRUNCATE: "write",
	unix.SYS_FSYNC: "sync", unix.SYS_FDATASYNC: "sync",
	unix.SYS_RENAMEAT: "name", unix.SYS_RENAMEAT2: "name", unix.SYS_LINKAT: "name", unix.SYS_MKDIRAT: "folder",
}

// trace runs a task in a child, and returns its events. It kills the child on entering the event with
// the index killAt, which then never happens.
func trace(t task, dir string, killAt int) ([]event, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	runtime.LockOSThread() // a tracee answers only to the thread that started it
	defer runtime.UnlockOSThread()
	process, err := os.StartProcess(self, []string{self}, &os.ProcAttr{
		Env:   append(os.Environ(), taskVariable+"="+string(t), dirVariable+"="+dir),
		Files: []*os.File{null, null, os.Stderr},
		Sys:   &syscall.SysProcAttr{Ptrace: true},
	})
	if errors.Is(err, syscall.EPERM) || errors.Is(err, syscall.ENOSYS) {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	} else if err != nil {
		return nil, err
	}
	defer process.Release() //nolint:errcheck // the child has been reaped by then
	tr := &tracer{pid: process.Pid}
	err = tr.follow(killAt)
	if !tr.ended() {
		_ = process.Kill()
		for !tr.ended() && tr.wait() == nil {
			continue
		}
	}
	return tr.events, err
}

type tracer struct {
	pid     int
	status  unix.WaitStatus
	waited  bool
	started bool
	events  []event
}

func (tr *tracer) ended() bool { return tr.waited && (tr.status.Exited() || tr.status.Signaled()) }

func (tr *tracer) wait() error {
	for {
		if _, err := unix.Wait4(tr.pid, &tr.status, 0, nil); !errors.Is(err, unix.EINTR) {
			tr.waited = err == nil
			return err
		}
	}
}

func (tr *tracer) follow(killAt int) error {
	if err := tr.wait(); err != nil {
		return err
	}
	if err := unix.PtraceSetOptions(tr.pid, unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_EXITKILL); err != nil {
		return err
	}
	for signal := 0; killAt < 0 || len(tr.events) <= killAt; {
		if err := unix.PtraceSyscall(tr.pid, signal); err != nil {
			return err
		}
		if err := tr.wait(); err != nil {
			return err
		}
		if tr.ended() {
			if tr.status.ExitStatus() != 0 {
				return errors.New("the child process failed")
			}
			return nil
		}
		if signal = int(tr.status.StopSignal()); signal == int(unix.SIGTRAP|0x80) {
			signal = 0
			if err := tr.note(); err != nil {
				return err
			}
		}
	}
	return nil
}

// note records the system call at which the child has stopped, if it enters one that matters.
func (tr *tracer) note() error {
	var info syscallInfo
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(tr.pid), unsafe.Sizeof(info), uintptr(unsafe.Pointer(&info)), 0, 0)
	if errno != 0 {
		return fmt.Errorf("%w: %w", ErrUnavailable, errno)
	}
	call, fd := callNames[info.number], info.args[0]
	switch {
	case info.op != unix.PTRACE_SYSCALL_INFO_ENTRY || call == "":
	case call == "name" || call == "folder":
		return tr.noteName(call, info.args)
	case fd == 1 && !tr.started:
		tr.started = true
	case fd == 1:
		tr.events = append(tr.events, event{call: "answer"})
	case tr.started:
		path, err := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", tr.pid, fd))
		if info.number == unix.SYS_FTRUNCATE && strings.HasSuffix(path, "-wal") {
			return err // SQLite empties its log only once all of it is in the database.
		}
		// Neither SQLite's shared memory nor a scratch file is storage, and an earlier number in store.published is true as well.
		if filepath.IsAbs(path) && !noStorage.MatchString(path) {
			tr.events = append(tr.events, event{call: call, file: path})
		}
		return err
	}
	return nil
}

var noStorage = regexp.MustCompile(`(-shm| \(deleted\)|/store\.published|/store\.db\.survey.*)$`)

// noteName records a call that gives a file a name, or makes a folder. The child names everything by absolute paths.
func (tr *tracer) noteName(call string, args [6]uint64) error {
	first, firstErr := tr.text(args[1])
	e, err := event{call: "name", file: first}, error(nil)
	if call == "name" {
		e.from = first
		e.file, err = tr.text(args[3])
	}
	if tr.started && !strings.Contains(e.file, ".survey") {
		tr.events = append(tr.events, e)
	}
	return errors.Join(firstErr, err)
}

// text reads a string from the child's memory.
func (tr *tracer) text(address uint64) (string, error) {
	var text []byte
	for word := make([]byte, 8); !bytes.Contains(text, []byte{0}); text = append(text, word...) {
		if _, err := unix.PtracePeekData(tr.pid, uintptr(address)+uintptr(len(text)), word); err != nil {
			return "", err
		}
	}
	return string(text[:bytes.IndexByte(text, 0)]), nil
}
