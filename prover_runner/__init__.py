"""Problems and provers: reading, features, adapters, limits and replay."""
