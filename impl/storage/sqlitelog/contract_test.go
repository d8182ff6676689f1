package sqlitelog_test

import (
	"testing"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/internal/storetest"
)

// keepsTheContractOnSQLite runs one case of the suite, in a file whose name would break a DSN that was not escaped.
func keepsTheContractOnSQLite(t *testing.T, name string) {
	t.Helper()
	path := storetest.New(t).Beside("a log?#.db")
	storetest.RequireContract(t, name, func(identity storage.Identity) (func() (storage.Log, error), error) {
		return func() (storage.Log, error) { return sqlitelog.Open(path) }, sqlitelog.Create(path, identity, nil)
	})
}

func TestANewLogHoldsItsGenesis(t *testing.T) { keepsTheContractOnSQLite(t, "genesis") }

func TestRecordsComeBackAsTheyWereAppended(t *testing.T) { keepsTheContractOnSQLite(t, "records") }

func TestManyRecordsComeBackInOrder(t *testing.T) { keepsTheContractOnSQLite(t, "many-records") }

func TestHistoryGivesAnEpisodesEntries(t *testing.T) { keepsTheContractOnSQLite(t, "history") }

func TestProvisioningGivesGrantsAndStandingPlans(t *testing.T) {
	keepsTheContractOnSQLite(t, "provisioning")
}

func TestEpisodesAreTallied(t *testing.T) { keepsTheContractOnSQLite(t, "tallies") }

func TestASeriesEpisodesAreCounted(t *testing.T) { keepsTheContractOnSQLite(t, "series-length") }

func TestIntentsAreUnsettledUntilTheirResults(t *testing.T) { keepsTheContractOnSQLite(t, "unsettled") }

func TestUpkeepChangesNoAnswer(t *testing.T) { keepsTheContractOnSQLite(t, "upkeep") }

func TestAnAbandonedUpdateLeavesNothing(t *testing.T) { keepsTheContractOnSQLite(t, "abandoned") }

func TestARepeatedEntryIsRefused(t *testing.T) { keepsTheContractOnSQLite(t, "repeats") }

func TestAnUpdateIsUnseenUntilItCommits(t *testing.T) { keepsTheContractOnSQLite(t, "isolation") }

func TestWritersTakeTurns(t *testing.T) { keepsTheContractOnSQLite(t, "turns") }

func TestNamesThatLookAlikeAreKeptApart(t *testing.T) { keepsTheContractOnSQLite(t, "lookalikes") }

func TestEveryOneOfSeveralCounts(t *testing.T) { keepsTheContractOnSQLite(t, "repetition") }
