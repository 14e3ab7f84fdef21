{% autoescape off %}library(survey)
options(survey.lonely.psu = "adjust")
reference <- {{ read }}
labelled <- subset(reference, weight > 0 & !is.na(p))

# One question is a stratified random sample.
one <- svydesign(ids = ~1, strata = ~stratum, weights = ~weight, fpc = ~stratum_size,
                 data = subset(labelled, question == "{{ question }}"))
svymean(~label, one)                         # prevalence
svyratio(~I(label * flag), ~flag, one)       # precision
svyratio(~I(label * flag), ~label, one)      # recall

# Questions share narratives, so together they are clustered.
overall <- svydesign(ids = ~cluster, weights = ~weight, data = labelled)
svyratio(~I(2 * label * flag), ~I(label + flag), overall)  # F1{% endautoescape %}
