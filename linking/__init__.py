"""The linking game, which turns mentions into coreference chains. See `docs/linking.md`."""

KIND = "linking"
