"""Trained bots side by side without a human round: their losses, and BLEU with paired intervals."""
