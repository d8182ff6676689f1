package main

const latestReports = "reports/latest"
