package stores

import (
	"errors"
	"os"
	"strings"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
)

// The cases in this file are about a bad record that a damaged database has published.

// takeTwice runs an effect, and has the store forget its episode's name and install that plan again as record 7. Another
// episode, an intent that no effect follows, both results and a revocation come after it. All of it is published.
func (s *site) takeTwice() {
	s.episode("e", 1)
	must(s.claim(s.Compliant("e", 1, 0)[0]))
	s.tamper("DELETE FROM episodes")
	s.install(s.Plan(s.Compliant("e", 1, 0)))
	s.tamper("UPDATE episodes SET stream = 2")
	p := s.episode("f", 1)[0]
	must(errors.Join(s.intend(p), s.dispatcher.Report(s.ctx, p.Slot, wire.Failed), s.dispatcher.Report(s.ctx, s.Compliant("e", 1, 0)[0].Slot, wire.Done)))
	s.revoke()
	s.publish()
}

func takenTwice(s *site) {
	path := s.offDisk()
	from := s.backUp()
	s.takeTwice()
	damaged := s.text()
	fails(s.unrestorable(from), archive.ErrOwnRecord)
	faulty(s.unrestorable(from), 7, forged, "duplicate")
	from.Repair, from.Checkpoint = true, get(s.Checkpoint(s.ctx))
	faulty(s.unrestorable(from), 7, forged, "duplicate")
	from.Checkpoint = nil
	equal("what is restored", s.restore(from), archive.Restored{From: 1, To: 14, Linked: path})
	s.reported(s.report, archive.Repaired{Records: 6, Resubmitted: 7}, "off-disk")
	equal("the archive that is kept", read(s.report.Kept[0]), damaged)
	s.sound(14)
	refused(s.claim(s.Compliant("e", 1, 0)[0]), dispatch.Duplicate, "done")
	refused(s.claim(s.Compliant("f", 1, 0)[0]), dispatch.Duplicate, "failed")
	demand(!get(s.Store.Grants(s.ctx)).Agents[0].Enabled, "the revocation is lost")
}

// alteredPayload alters the payload of the first record after the backup, which the chain does not show.
func alteredPayload(s *site) {
	s.install(s.Plan(s.Compliant("f", 1, 0)))
	must(s.claim(s.episode("e", 1)[0]))
	from := s.backUp()
	from.Repair = true
	must(s.Deliver(s.ctx, s, s.Compliant("f", 1, 0)[0]))
	s.install(s.Grants(2))
	alter := func(text string) string {
		all := lines(text)
		all[8] = swap(all[8], `"payload":"`, `"payload":"AAAA`)
		return strings.Join(all, "")
	}
	early := alter(s.text())
	must(s.claim(s.Compliant("f", 1, 0)[0]))
	s.install(s.Grants(3))
	s.publish()
	from.Archive = s.beside("altered")
	write(from.Archive, alter(s.text()))
	faulty(s.unrestorable(from), 8, altered, "payload")
	fails(s.unrestorable(from), archive.ErrLoss, "record 12 of "+from.Archive, "in "+from.Archive+", record 8")
	write(from.Archive, early)
	restored := s.restore(from)
	demand(restored.To == 8 && len(s.report.Refused) == 2, "the restore reports %+v", restored)
	equal("the archive that it came from", read(from.Archive), early)
}

// notItsOwnRecord has the audit stop where the archive itself is damaged.
func notItsOwnRecord(s *site) {
	from := s.backUp()
	from.Repair = true
	s.takeTwice()
	all := lines(s.text())
	for _, text := range []string{
		strings.Join(all[:9], "") + strings.Join(all[10:], ""),
		strings.Join(all[:3], "") + strings.Join(all[4:], ""),
		strings.Join(all[:6], "") + swap(all[6], `"intent"`, `"imtent"`),
		"",
	} {
		s.rewrite(text)
		fails(s.unrestorable(from), archive.ErrLoss)
	}
	must(os.Remove(s.file.Name()))
	fails(s.unrestorable(from), os.ErrNotExist)
}
