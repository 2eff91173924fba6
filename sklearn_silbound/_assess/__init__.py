"""The verdict: are the clusters real, do better ones exist, and how much is left to gain?"""
