"""Tests against real PostgreSQL and MariaDB servers. `make test-databases` runs them."""
