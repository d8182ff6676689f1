package pglog_test

import (
	"testing"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/pglog"
	"github.com/tac/tac/internal/storetest"
)

// keepsTheContract runs one case of the suite.
func keepsTheContract(t *testing.T, name string) {
	t.Helper()
	_, url := storetest.WithServer(t)
	storetest.RequireContract(t, name, func(identity storage.Identity) (func() (storage.Log, error), error) {
		return func() (storage.Log, error) { return pglog.Open(url, identity) }, pglog.Create(url, identity, nil)
	})
}

func TestANewLogHoldsItsGenesis(t *testing.T) { keepsTheContract(t, "genesis") }

func TestRecordsComeBackAsTheyWereAppended(t *testing.T) { keepsTheContract(t, "records") }

func TestManyRecordsComeBackInOrder(t *testing.T) { keepsTheContract(t, "many-records") }

func TestHistoryGivesAnEpisodesEntries(t *testing.T) { keepsTheContract(t, "history") }

func TestProvisioningGivesGrantsAndStandingPlans(t *testing.T) { keepsTheContract(t, "provisioning") }

func TestEpisodesAreTallied(t *testing.T) { keepsTheContract(t, "tallies") }

func TestASeriesEpisodesAreCounted(t *testing.T) { keepsTheContract(t, "series-length") }

func TestIntentsAreUnsettledUntilTheirResults(t *testing.T) { keepsTheContract(t, "unsettled") }

func TestUpkeepChangesNoAnswer(t *testing.T) { keepsTheContract(t, "upkeep") }

func TestAnAbandonedUpdateLeavesNothing(t *testing.T) { keepsTheContract(t, "abandoned") }

func TestARepeatedEntryIsRefused(t *testing.T) { keepsTheContract(t, "repeats") }

func TestAnUpdateIsUnseenUntilItCommits(t *testing.T) { keepsTheContract(t, "isolation") }

func TestWritersTakeTurns(t *testing.T) { keepsTheContract(t, "turns") }

func TestNamesThatLookAlikeAreKeptApart(t *testing.T) { keepsTheContract(t, "lookalikes") }

func TestEveryOneOfSeveralCounts(t *testing.T) { keepsTheContract(t, "repetition") }
