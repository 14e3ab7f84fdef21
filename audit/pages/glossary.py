"""A plain explanation of every statistic, under the name that its column has."""

GLOSSARY = {
    "Precision": "Of the narratives that the run flags, the share that coders confirm.",
    "Recall": "Of the narratives that state the factor, the share that the run flags. Its interval "
    "is often wide, because a few labels stand for all the narratives with a low probability.",
    "F1": "One figure for precision and recall together. It is high only when both are.",
    "Prevalence": "The share of all narratives that state the factor.",
    "Accuracy": "The share of pairs on which the run and the coders agree. For a rare factor it "
    "is high even if nothing is flagged.",
    "Kappa": "Agreement with the coders beyond chance: 0 is none and 1 is complete.",
    "Brier score": "The mean squared gap between probability and label. Lower is better.",
    "Calibration error": "How far probabilities lie from the rates that coders find, on average. "
    "Lower is better. Few labels inflate the estimate, and the interval allows for that.",
    "Labels": "Sampled pairs that coders agreed on or a supervisor ruled on.",
    "Positive": "Labels that say yes.",
    "No label": "Sampled pairs that are unclear, still open, withheld or otherwise unlabelled.",
    "Effective size": "How many equally weighted labels would carry as much information (Kish).",
    "Design effect": "Labels per effective label. It is above 1 by design: flags are sampled far "
    "more densely than the rest, so that precision can be estimated at all.",
    "Width now": "The width of the F1 interval with today’s labels.",
    "Expected width": "Its likely width if the whole top-up went to this question.",
    "Mean probability": "The prevalence that summing the probabilities would give.",
    "Slope": "1 when calibrated. Above 1 the run is too timid, and below 1 too confident.",
    "Intercept": "0 when calibrated. Below 0 the probabilities are too high around 0.5.",
    "Spiegelhalter’s z": "A test of calibration. Beyond ±1.96, chance is an unlikely explanation. "
    "A small value does not show that the run is calibrated.",
    "Resolution floor": "The lowest prevalence that the run’s grid of probabilities can express. "
    "It binds for a rarer factor: no run on that grid can be calibrated, and its sum is too high.",
    "Reliability": "The part of the Brier score due to miscalibration. Few labels inflate it.",
    "Resolution": "How much the probabilities tell cases apart. It is subtracted: more is better.",
    "Uncertainty": "The Brier score of always answering with the prevalence.",
    "Within bins": "What binning leaves over. It is zero for a run on a grid.",
    "Observed rate": "The share of these pairs that coders labelled yes.",
    "Platt": "Shifts and stretches the probabilities on the log-odds scale.",
    "Temperature": "Only stretches them, so 0.5 stays 0.5.",
    "Isotonic": "Any rising curve. It is the most flexible, and needs the most labels.",
    "Map": "A question with 20 positive labels gets its own. The others share one.",
    "Best threshold": "The lowest probability to flag for the best F1. Beneath it is how far the "
    "choice moves between random halves of the labels.",
    "Tuned F1": "F1 when each half of the labels uses the threshold chosen on the other half.",
    "Gain": "Tuned F1 minus F1 at the study’s threshold. If it is not clearly above zero, keep "
    "the threshold.",
    "Pairs to read": "Flags below the lowest threshold that is estimated to meet the target.",
    "Narratives to read": "The same, counting a narrative once however many questions flag it.",
    "Precision of the rest": "Of the flags accepted unread, in the half that did not choose.",
    "Target missed": "How often that precision fell short, over the random halves.",
    "Risk area": "The mean error rate as less confident answers are included. Lower is better.",
    "Coverage": "The share that is accepted, starting from the top.",
    "Only this right": "Labelled pairs that the audited run gets right and the other gets wrong.",
    "Only other right": "The reverse.",
    "McNemar’s p": "A test that both runs are wrong equally often in the population. Beneath it is "
    "the exact test on the sample’s own counts, which ignores the weights.",
    "Narrative only": "Flagged, while the coded field says no.",
    "Field only": "Not flagged, while the coded field says yes.",
    "Confirmed": "Of the narrative-only flags, the share that coders confirm. If it is low, most "
    "of them are the run’s errors and no finding about crashes.",
    "Field’s recall": "Of the narratives that state the factor, the share that the field records.",
    "Field’s precision": "Of the crashes that the field records, the share whose narrative agrees.",
    "Coded": "Crashes whose coded field records the factor.",
    "Added": "Crashes whose narrative states the factor while the coded field says no. This is "
    "a model-based estimate.",
    "Paper’s method": "The sum of recalibrated probabilities where the field says no (Rafe and "
    "Das). It tends to overstate, as most true cases at any probability are already coded.",
    "Rank": "The factor’s place by number of crashes, before and after adding.",
}
