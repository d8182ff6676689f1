package storage_test

import (
	"testing"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/storetest"
)

// keepsTheContractInMemory runs one case of the suite.
func keepsTheContractInMemory(t *testing.T, name string) {
	t.Helper()
	storetest.RequireContract(t, name, func(identity storage.Identity) (func() (storage.Log, error), error) {
		log := storage.NewMemoryLog(identity)
		return func() (storage.Log, error) { return log, nil }, nil
	})
}

func TestANewLogHoldsItsGenesis(t *testing.T) { keepsTheContractInMemory(t, "genesis") }

func TestRecordsComeBackAsTheyWereAppended(t *testing.T) { keepsTheContractInMemory(t, "records") }

func TestManyRecordsComeBackInOrder(t *testing.T) { keepsTheContractInMemory(t, "many-records") }

func TestHistoryGivesAnEpisodesEntries(t *testing.T) { keepsTheContractInMemory(t, "history") }

func TestProvisioningGivesGrantsAndStandingPlans(t *testing.T) {
	keepsTheContractInMemory(t, "provisioning")
}

func TestEpisodesAreTallied(t *testing.T) { keepsTheContractInMemory(t, "tallies") }

func TestASeriesEpisodesAreCounted(t *testing.T) { keepsTheContractInMemory(t, "series-length") }

func TestIntentsAreUnsettledUntilTheirResults(t *testing.T) { keepsTheContractInMemory(t, "unsettled") }

func TestUpkeepChangesNoAnswer(t *testing.T) { keepsTheContractInMemory(t, "upkeep") }

func TestAnAbandonedUpdateLeavesNothing(t *testing.T) { keepsTheContractInMemory(t, "abandoned") }

func TestARepeatedEntryIsRefused(t *testing.T) { keepsTheContractInMemory(t, "repeats") }

func TestAnUpdateIsUnseenUntilItCommits(t *testing.T) { keepsTheContractInMemory(t, "isolation") }

func TestWritersTakeTurns(t *testing.T) { keepsTheContractInMemory(t, "turns") }

func TestNamesThatLookAlikeAreKeptApart(t *testing.T) { keepsTheContractInMemory(t, "lookalikes") }

func TestEveryOneOfSeveralCounts(t *testing.T) { keepsTheContractInMemory(t, "repetition") }
