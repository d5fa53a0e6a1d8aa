//! Missions, jobs and automations.
