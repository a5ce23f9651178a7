"""The `videograph` command, and our defaults under the `luigi` command."""
