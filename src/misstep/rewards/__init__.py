"""Verdicts → rewards for reinforcement learning."""
