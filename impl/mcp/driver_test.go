package mcp

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/relay"
	"github.com/tac/tac/internal/gateway/rpc"
)

const (
	ping   = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	call   = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo"}}`
	answer = `{"jsonrpc":"2.0","id":1,"result":{}}`
	notice = `{"jsonrpc":"2.0","method":"notifications/message"}`
)

func TestLinesPassBothWaysUnchangedAndInOrder(t *testing.T) {
	withRig(t, time.Minute, func(t *testing.T, r *rig) {
		r.send(ping + "\n" + notice)
		require.Equal(t, []string{ping, notice}, r.server.received.take())
		r.server.say(notice)
		r.server.say(answer)
		require.Equal(t, []string{notice + "\n", answer + "\n"}, r.client.received.take())
		require.False(t, r.ended())
	})
}

func TestACallReachesTheServerOnlyOnceTheGuardHasRuled(t *testing.T) {
	withRig(t, time.Minute, func(t *testing.T, r *rig) {
		rule := r.guard.shut()
		defer rule()
		r.send(call)
		r.server.say(notice)
		require.Equal(t, notice+"\n", r.only(&r.client.received))
		require.Empty(t, r.server.received.take())
		rule()
		require.Equal(t, call, r.only(&r.server.received))
	})
}

func TestAResultIsRecordedOnlyOnceItsAnswerIsWritten(t *testing.T) {
	withRig(t, time.Minute, func(t *testing.T, r *rig) {
		read := r.client.shut()
		defer read()
		r.send(call)
		r.server.say(answer)
		require.Empty(t, r.guard.settled.take())
		read()
		require.Equal(t, []relay.Settle{{Ending: wire.Done}}, r.guard.settled.take())
	})
}

func TestAfterAFailedWriteNothingIsWrittenAndNoResultIsRecorded(t *testing.T) {
	withRig(t, time.Minute, func(t *testing.T, r *rig) {
		r.send(call)
		r.client.failures <- errFault
		r.server.say(notice)
		r.server.say(answer)
		require.Empty(t, r.client.received.take())
		require.Empty(t, r.guard.settled.take())
		require.Contains(t, r.only(&r.guard.warnings), "the client may not have seen")
	})
}

func TestARefusalGoesToTheClientAndToTheOperator(t *testing.T) {
	withRig(t, time.Minute, func(t *testing.T, r *rig) {
		r.send("no JSON")
		require.Contains(t, r.only(&r.guard.warnings), "refused a message")
		require.Contains(t, r.only(&r.client.received), `"code":-32700`)
		require.Empty(t, r.server.received.take())
	})
}

func TestACallIsGivenUpSoonAfterItsTimeLimit(t *testing.T) {
	for limit, slack := range map[time.Duration]time.Duration{
		3 * time.Second: 250 * time.Millisecond, 100 * time.Millisecond: 25 * time.Millisecond, 2: time.Millisecond,
	} {
		withRig(t, limit, func(t *testing.T, r *rig) {
			time.Sleep(time.Nanosecond)
			r.send(call)
			time.Sleep(limit - time.Nanosecond)
			require.Empty(t, r.client.received.take())
			time.Sleep(slack)
			require.Contains(t, r.only(&r.client.received), "the server did not answer within "+limit.String())
			require.Empty(t, r.guard.settled.take())
		})
	}
}

func TestARequestIsRefusedWhileTheServerIsBehind(t *testing.T) {
	withRig(t, time.Minute, func(t *testing.T, r *rig) {
		for range 3 {
			r.server.behind.Store(true)
			r.send(ping)
			require.Contains(t, r.only(&r.client.received), "the server is not reading")
			require.Contains(t, r.only(&r.guard.warnings), "the server is not reading")
			require.Empty(t, r.server.received.take())
			r.server.behind.Store(false)
			r.send(ping)
			require.Equal(t, ping, r.only(&r.server.received))
			r.server.say(answer)
			require.Equal(t, answer+"\n", r.only(&r.client.received))
		}
	})
}

func TestAClientsLineThatIsTooLongIsRefusedUnderItsID(t *testing.T) {
	withLimits(t, time.Minute, len(ping), func(t *testing.T, r *rig) {
		r.send(ping + " ")
		require.Contains(t, r.only(&r.client.received), `"id":1,"error":{"code":-32600,`)
		r.send(ping)
		require.Equal(t, ping, r.only(&r.server.received))
	})
}

func TestAnAnswerThatIsTooLongLeavesItsCallIndeterminate(t *testing.T) {
	withRig(t, time.Minute, func(t *testing.T, r *rig) {
		r.send(call)
		require.True(t, r.server.offer(reading{err: &rpc.LongLine{Skimmer: rpc.Skim([]byte(answer))}}))
		require.Contains(t, r.only(&r.client.received), "TAC does not know whether this call ran: the server's answer is too long")
		r.server.say(notice)
		require.Equal(t, notice+"\n", r.only(&r.client.received))
	})
}

// taken counts how often offer succeeds, up to 70 times.
func taken(offer func() bool) (n int) {
	for n < 70 && offer() {
		n++
	}
	return n
}

func TestTheClientIsNotReadWhileMoreThan64MiBOfItsLinesWait(t *testing.T) {
	withRig(t, time.Minute, func(t *testing.T, r *rig) {
		rule := r.guard.shut()
		defer rule()
		r.send(call)
		line := append(bytes.Repeat([]byte{0xff}, 1<<20), '\n')
		lines := taken(func() bool { return r.client.offer(line) })
		r.cancel()
		time.Sleep(partingTime + time.Second)
		require.Equal(t, 66, lines, "65 are queued, and the reader holds one.")
	})
}

func TestTheServerIsNotReadWhileMoreThan64MiBWaitForTheClient(t *testing.T) {
	withRig(t, time.Minute, func(t *testing.T, r *rig) {
		read := r.client.shut()
		defer read()
		line := []byte(notice + strings.Repeat(" ", 1<<20-len(notice)))
		require.Equal(t, 66, taken(func() bool { return r.server.offer(reading{line: line}) }), "65 are queued, and the reader holds one.")
		r.send(ping)
		require.Equal(t, ping, r.only(&r.server.received))
		r.client.failures <- errFault
		read()
		r.server.say(answer)
	})
}

func TestAClientThatClosesItsEndStillGetsItsAnswers(t *testing.T) {
	withRig(t, time.Minute, func(t *testing.T, r *rig) {
		r.send(call)
		r.client.input.Close()
		require.Empty(t, r.server.fate.take())
		r.server.say(answer)
		require.Equal(t, "stopped", r.only(&r.server.fate))
		r.server.say(notice)
		require.False(t, r.ended(), "The server has time to finish.")
		r.server.end()
		require.NoError(t, r.result())
		require.Equal(t, []string{answer + "\n", notice + "\n"}, r.client.received.take())
		require.Len(t, r.guard.settled.take(), 1)
		require.Equal(t, "closed", r.only(&r.server.fate))
	})
}

func TestTheArchiveIsMaintainedForAsLongAsTheGatewayRuns(t *testing.T) {
	withRig(t, time.Minute, func(t *testing.T, r *rig) {
		r.client.input.Close()
		require.Equal(t, "began", r.only(&r.guard.maintenance))
		r.server.end()
		require.NoError(t, r.result())
		require.Equal(t, "ended", r.only(&r.guard.maintenance))
	})
}

func TestInputThatCannotBeReadEndsTheGatewayWithItsError(t *testing.T) {
	withRig(t, time.Minute, func(t *testing.T, r *rig) {
		r.client.input.CloseWithError(errFault)
		require.Equal(t, "stopped", r.only(&r.server.fate))
		r.server.end()
		require.ErrorIs(t, r.result(), errFault)
	})
}

func TestAServerThatDiesEndsTheGatewayWithAnError(t *testing.T) {
	withRig(t, time.Minute, func(t *testing.T, r *rig) {
		r.send(call)
		r.server.end()
		require.ErrorIs(t, r.result(), errEnded)
		require.Contains(t, r.only(&r.client.received), "the server ended without an answer")
		require.Empty(t, r.guard.settled.take())
	})
}

func TestTheEndOfTheContextStopsTheServerAndIsNoError(t *testing.T) {
	withRig(t, time.Minute, func(t *testing.T, r *rig) {
		r.send(call)
		r.cancel()
		require.NoError(t, r.result())
		require.Equal(t, []string{"stopped", "closed"}, r.server.fate.take())
		require.Contains(t, r.only(&r.client.received), "the server ended without an answer")
	})
}

func TestAGatewayThatMustEndWaitsFourSecondsForAClientThatDoesNotRead(t *testing.T) {
	for _, cause := range []error{nil, errEnded} {
		withRig(t, time.Minute, func(t *testing.T, r *rig) {
			defer r.client.shut()()
			r.server.say(notice)
			if cause == nil {
				r.cancel()
			} else {
				r.server.end()
			}
			time.Sleep(4*time.Second - time.Nanosecond)
			require.False(t, r.ended())
			time.Sleep(time.Nanosecond)
			require.Equal(t, cause, r.result())
		})
	}
}

func TestTheGatewayDoesNotEndDuringATaskOnTheStore(t *testing.T) {
	withRig(t, time.Minute, func(t *testing.T, r *rig) {
		rule := r.guard.shut()
		defer rule()
		r.send(call)
		r.cancel()
		time.Sleep(2 * partingTime)
		require.False(t, r.ended())
		rule()
		require.NoError(t, r.result())
		require.Empty(t, r.server.received.take())
	})
}

func TestAGatewayThatHasEndedLeavesItsInputAlone(t *testing.T) {
	withRig(t, time.Minute, func(t *testing.T, r *rig) {
		r.cancel()
		require.NoError(t, r.result())
		require.Equal(t, 1, taken(func() bool { return r.client.offer([]byte(ping + "\n")) }), "Only the read that was under way ends.")
	})
}

func TestEachCallIsJudgedAtItsOwnTimeAndHasItsOwnLimit(t *testing.T) {
	withRig(t, time.Second, func(t *testing.T, r *rig) {
		for range 3 {
			time.Sleep(5 * time.Second)
			r.send(call)
			require.Equal(t, []time.Time{time.Now()}, r.guard.judged.take())
			time.Sleep(time.Second - time.Nanosecond)
			require.Empty(t, r.client.received.take())
			time.Sleep(time.Second)
			require.Contains(t, r.only(&r.client.received), "the server did not answer")
			r.server.say(answer)
		}
	})
}

func TestEveryLineThatIsTooLongIsRefused(t *testing.T) {
	withLimits(t, time.Minute, len(ping), func(t *testing.T, r *rig) {
		for range 3 {
			r.send(call)
			require.Contains(t, r.only(&r.client.received), `"id":1,"error":{"code":-32600,`)
			r.send(answer)
			require.Equal(t, answer, r.only(&r.server.received))
		}
	})
}

// streamErrors are the ways in which a pipe, a socket or a file fails.
var streamErrors = []error{
	syscall.EPIPE, syscall.EAGAIN, syscall.EINTR, syscall.ECONNRESET, syscall.EIO, syscall.ENOSPC,
	io.ErrShortWrite, io.ErrUnexpectedEOF, io.ErrClosedPipe, os.ErrClosed, os.ErrDeadlineExceeded, context.Canceled,
}

func TestAnAnswerIsNotDeliveredWhateverErrorItsWriteHas(t *testing.T) {
	for _, fault := range append(streamErrors, io.EOF) {
		withRig(t, time.Minute, func(t *testing.T, r *rig) {
			r.send(call)
			r.client.failures <- fault
			r.server.say(answer)
			require.Empty(t, r.client.received.take(), fault)
			require.Empty(t, r.guard.settled.take(), fault)
		})
	}
}

func TestEveryErrorInReadingEndsTheGateway(t *testing.T) {
	for _, fault := range streamErrors {
		withRig(t, time.Minute, func(t *testing.T, r *rig) {
			require.True(t, r.client.offer([]byte(call)))
			r.client.input.CloseWithError(fault)
			require.Empty(t, r.server.received.take(), "A line that was cut short is not passed on.")
			r.server.end()
			require.ErrorIs(t, r.result(), fault)
		})
		withRig(t, time.Minute, func(t *testing.T, r *rig) {
			require.True(t, r.server.offer(reading{line: []byte(notice), err: fault}))
			require.ErrorIs(t, r.result(), errEnded)
			require.Empty(t, r.client.received.take())
		})
	}
}

func TestOnlyAStopLimitsTheWaitForTheGuardTheClientAndTheServersEnd(t *testing.T) {
	const long = 90 * time.Second
	withRig(t, time.Hour, func(t *testing.T, r *rig) {
		rule, read := r.guard.shut(), r.client.shut()
		defer rule()
		defer read()
		r.send(call)
		r.client.input.Close()
		time.Sleep(long)
		rule()
		_, limited := r.guard.contexts.take()[0].Deadline()
		require.False(t, limited)
		time.Sleep(long)
		r.server.say(answer)
		time.Sleep(long)
		require.Empty(t, r.guard.settled.take())
		read()
		require.Equal(t, answer+"\n", r.only(&r.client.received))
		require.Len(t, r.guard.settled.take(), 1)
		time.Sleep(long)
		require.False(t, r.ended())
		r.server.end()
		require.NoError(t, r.result())
	})
}

func TestAStopEndsTheContextOfTheGuardsWork(t *testing.T) {
	withRig(t, time.Minute, func(t *testing.T, r *rig) {
		r.send(call)
		ctx := r.guard.contexts.take()[0]
		r.cancel()
		require.Error(t, ctx.Err())
	})
}

func TestManyLinesOfAnyLengthPassAsTheyAreToASlowClient(t *testing.T) {
	withRig(t, time.Minute, func(t *testing.T, r *rig) {
		read := r.client.shut()
		defer read()
		lines := []string{notice + strings.Repeat(" ", 200_000), notice, notice}
		for i := range 300 {
			lines = append(lines, fmt.Sprintf(" {\"jsonrpc\":\"2.0\",\"method\":\"notifications/%%s<%d>\"}\t\r", i))
		}
		text := strings.Join(lines, "\n")
		r.send(text)
		require.Equal(t, lines, r.server.received.take())
		for _, line := range lines {
			r.server.say(line)
		}
		read()
		require.Equal(t, text+"\n", strings.Join(r.client.received.take(), ""))
	})
}

func TestAServerThatNeverPausesDoesNotPutOffATimeLimit(t *testing.T) {
	withRig(t, time.Second, func(t *testing.T, r *rig) {
		r.send(call)
		for range 15 {
			time.Sleep(100 * time.Millisecond)
			r.server.say(notice)
		}
		require.Contains(t, strings.Join(r.client.received.take(), ""), "the server did not answer within 1s")
	})
}
