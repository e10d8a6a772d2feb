"""The variables of `rank`."""

from typing import Any

from tiebreak.output.variables import Variable

Variables = dict[str, Any]
"""Part of a Dataset: by name, the dimensions and the values."""

RANKING = {
    # By rater
    "rater": Variable("Rater"),
    "score": Variable("Accuracy where truth calibrates it, and otherwise agreement"),
    "blind_score": Variable("The score without the truth: agreement"),
    "rank": Variable("Rank by score; 1 is best, and equals share the better rank"),
    "sensitivity": Variable("Estimated share of positive cases called positive"),
    "specificity": Variable("Estimated share of negative cases called negative"),
    "positive_agreement": Variable("Share of a large panel's positive cases called positive"),
    "negative_agreement": Variable("Share of a large panel's negative cases called negative"),
    "case_ease": Variable("Taken off the score, for cases easier than those of the panel"),
    "work_share": Variable("Share of the humans' answers"),
    "guessing": Variable("Whether the rater is below the median, and hardly better than chance"),
    "panel_median": Variable("Median score of the humans of the rater's panel"),
    "shared_cases": Variable("Cases that another rater also decided", "cases"),
    "standing": Variable("Credibly above or below the panel's median, unclear, or why no score"),
    "panel": Variable("Set of raters linked by shared cases; 1 is the largest, 0 is none"),
    "panel_rank": Variable("Rank within the panel"),
    "vote_weight": Variable("Share of a vote left after dividing it among raters who copy"),
    "similarity": Variable("Mean agreement with each other rater who shares a case"),
    "majority_similarity": Variable("Agreement with the majority of the others; a tie counts half"),
    "continuous_similarity": Variable("Similarity of probabilities, which agree by 1 - |p - q|"),
    # By case
    "case": Variable("Case"),
    "consensus": Variable("The final label; of two classes, 1 is positive. Blank for a tie"),
    "label": Variable("Class"),
    "consensus_probability": Variable("Chance that a large panel says positive, or this label"),
    "consensus_support": Variable("Chance that a large panel agrees, or the share of the votes"),
    "confidence": Variable("Chance that the final label is right"),
    "votes": Variable("Raters who decided the case", "raters"),
    "yes_votes": Variable("Raters who called the case positive", "raters"),
    # The pool and its groups
    "prevalence": Variable("Share of cases that a large panel calls positive, or this label"),
    "label_accuracy": Variable("Expected accuracy of the final labels that were not checked"),
    "krippendorff_alpha": Variable("Krippendorff's nominal alpha of the human raters"),
    "findings": Variable("What was found, as JSON"),
    "group": Variable("Group of cases"),
    "case_group": Variable("The case's group"),
    "above_chance": Variable("Whether the raters credibly agree more than their leans explain"),
    "majority_spearman": Variable("Spearman correlation of similarity with majority_similarity"),
    "node": Variable("One of the raters with the most answers"),
    "partner": Variable("Another of the raters with the most answers"),
    "agreement": Variable("Share of their shared cases on which two raters agree"),
    "end": Variable("End of the ranking"),
    "group_members": Variable("The raters at this end of the ranking"),
    "group_similarity": Variable("Mean agreement of the pairs within the group"),
    # With the truth: raters and cases
    "truth": Variable("The right answer"),
    "metric": Variable("Measure of performance"),
    "accuracy": Variable("Share of the rater's answers that are right"),
    "balanced_accuracy": Variable("Mean over classes of the share of answers that are right"),
    "kind_accuracy": Variable("Accuracy on the cases that the majority gets right"),
    "wicked_accuracy": Variable("Accuracy on the cases that the majority gets wrong"),
    "brier": Variable("Mean squared error of the rater's probabilities"),
    "similarity_expected": Variable("Similarity if errors were independent (Eq. 3)"),
    "majority_similarity_expected": Variable("Similarity to the majority if independent (Eq. 1)"),
    "share_right": Variable("Share of the case's raters who are right"),
    "majority_right": Variable("Chance that the label with most votes is right"),
    "right_lead": Variable("Mean measure of the case's right raters minus that of its wrong ones"),
    "consensus_accuracy": Variable("Performance of the blind consensus"),
    "majority_accuracy": Variable("Performance of the whole pool's majority"),
    "group_accuracy": Variable("Performance of the majority of the group's members who answered"),
    # With the truth: correlations
    "compared": Variable("Whether the rater has enough cases to enter the correlations"),
    "measure": Variable("Measure that needs no truth; `score` is the blind score"),
    "target": Variable("Performance that the measure should predict"),
    "spearman": Variable("Spearman correlation of the measure with the target"),
    "spearman_p": Variable("Two-sided p-value of the Spearman correlation"),
    "line_slope": Variable("Slope of the robust regression of the target on the measure"),
    "line_intercept": Variable("Intercept of the robust regression of the target on the measure"),
    # With the truth: random groups
    "sampled_size": Variable("Members of a random group", "raters"),
    "decider": Variable("Who decides: the group's majority, or its average member"),
    "sampled_similarity": Variable("Mean agreement of the pairs within a random group"),
    "sampled_accuracy": Variable("Performance of a random group"),
    "sampled_spearman": Variable("Spearman correlation of groups' similarity with performance"),
    "sampled_slope": Variable("Slope of the robust regression of performance on similarity"),
    "sampled_intercept": Variable(
        "Intercept of the robust regression of performance on similarity"
    ),
    # With the truth: selection on training cases
    "selector": Variable("Method that scores the training cases"),
    "training": Variable("Size of the training set", "cases"),
    "selection": Variable("Raters selected by their score on the training cases"),
    "repeats": Variable("Random splits into training and test cases"),
    "selected_accuracy": Variable("Mean performance of the selected raters on the test cases"),
    "selected_trio_accuracy": Variable("Test performance of the majority of three selected raters"),
    "one_of_three_accuracy": Variable("Test performance of the rater picked from a pool of three"),
}
