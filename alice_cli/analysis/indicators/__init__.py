"""Functions from series to series, whose value at a bar depends on no later bar."""
