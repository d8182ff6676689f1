package child

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTheServerGetsEachLineInOrderBeforeItsInputIsClosed(t *testing.T) {
	withPeer(t, func(t *testing.T, s *Server, p *peer) {
		text := []byte("firstsecond")
		s.Send(text[:5])
		s.Send(text[5:])
		go s.Stop(t.Context())
		require.Equal(t, "first", p.read())
		require.Equal(t, "second", p.read())
		p.requireClosedInput()
	})
}

func TestAServerIsBehindWhileItHasMoreThan64MiBToRead(t *testing.T) {
	withPeer(t, func(t *testing.T, s *Server, _ *peer) {
		line := make([]byte, 1<<20)
		for range 64 {
			s.Send(line)
		}
		stopped := inBackground(func() { s.Stop(t.Context()) })
		require.False(t, stopped())
		require.False(t, s.Behind())
		s.Send([]byte("x"))
		require.True(t, s.Behind())
	})
}

func TestAServerThatEndsByItselfGetsNoSignalUntilThen(t *testing.T) {
	withPeer(t, func(t *testing.T, s *Server, p *peer) {
		stopped := inBackground(func() { s.Stop(t.Context()) })
		time.Sleep(10 * time.Second)
		require.False(t, stopped())
		p.exit()
		require.True(t, stopped())
		require.Equal(t, []signalled{{syscall.SIGKILL, 10 * time.Second}}, p.received(), "This one is for its children.")
		require.ErrorIs(t, s.Ended(), ErrEnded)
		require.EqualError(t, s.Ended(), "the server ended (exit status 3)")
	})
}

func TestAServerThatStaysIsTerminatedAndThenKilled(t *testing.T) {
	withPeer(t, func(t *testing.T, s *Server, p *peer) {
		stopped := inBackground(func() { s.Stop(t.Context()) })
		time.Sleep(time.Minute)
		require.Equal(t, []signalled{{syscall.SIGTERM, 16 * time.Second}, {syscall.SIGKILL, 17 * time.Second}}, p.received())
		require.False(t, stopped(), "Stop waits until the process is gone.")
		p.exit()
		require.True(t, stopped())
	})
}

func TestTheEndOfTheContextEndsThePatience(t *testing.T) {
	withPeer(t, func(t *testing.T, s *Server, p *peer) {
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		go s.Stop(ctx)
		time.Sleep(time.Minute)
		require.Equal(t, []signalled{{syscall.SIGTERM, 4 * time.Second}, {syscall.SIGKILL, 5 * time.Second}}, p.received())
	})
}

func TestOutputThatOutlivesTheServerIsReadForOneMoreSecond(t *testing.T) {
	withPeer(t, func(t *testing.T, s *Server, p *peer) {
		p.exit()
		s.Stop(t.Context())
		go fmt.Fprintln(p.stdout, "last words")
		line, err := s.ReadLine()
		require.NoError(t, err)
		require.Equal(t, "last words", string(line))
		_, err = s.ReadLine()
		require.ErrorIs(t, err, os.ErrDeadlineExceeded)
		require.Equal(t, time.Second, time.Since(p.began))
	})
}

func TestCloseEndsARead(t *testing.T) {
	withPeer(t, func(t *testing.T, s *Server, _ *peer) {
		var err error
		ended := inBackground(func() { _, err = s.ReadLine() })
		s.Close()
		require.True(t, ended())
		require.ErrorIs(t, err, io.ErrClosedPipe)
	})
}

func TestAnAnswerMayBeLongerThanAClientsLine(t *testing.T) {
	withPeer(t, func(t *testing.T, s *Server, p *peer) {
		const size = 17 << 20
		go fmt.Fprintln(p.stdout, string(make([]byte, size)))
		line, err := s.ReadLine()
		require.NoError(t, err)
		require.Equal(t, size, len(line))
	})
}

func TestAServerGetsEachLineAsItIsHoweverLateItReads(t *testing.T) {
	withPeer(t, func(t *testing.T, s *Server, p *peer) {
		lines := []string{" a\r", "%s", "same", "same", "", "\xff\x00", strings.Repeat("x", 100_000), "last"}
		for _, line := range lines {
			s.Send([]byte(line))
		}
		for _, line := range lines {
			time.Sleep(time.Hour)
			require.Equal(t, line, p.read())
		}
		require.Empty(t, p.received())
	})
}

func TestAServerThatNeverReadsIsStillTerminated(t *testing.T) {
	withPeer(t, func(t *testing.T, s *Server, p *peer) {
		s.Send([]byte("unread"))
		go s.Stop(t.Context())
		time.Sleep(16500 * time.Millisecond)
		p.exit()
		require.Equal(t, []signalled{{syscall.SIGTERM, 16 * time.Second}, {syscall.SIGKILL, 16500 * time.Millisecond}}, p.received())
	})
}

func TestAServerThatIsBehindLosesNoLine(t *testing.T) {
	withPeer(t, func(t *testing.T, s *Server, p *peer) {
		catchUp := make(chan struct{})
		s.input.Add(MaxQueued+1, func() { <-catchUp })
		s.Send([]byte("late"))
		close(catchUp)
		require.Equal(t, "late", p.read())
	})
}
