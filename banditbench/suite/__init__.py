"""From a suite file to a validated plan."""
