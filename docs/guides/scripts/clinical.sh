# %% inspect 3
karar inspect examples/simulated_cohort.sav

# %% fit 8
karar fit examples/simulated_cohort.sav --target complication --event yes \
    --odds-ratio-table

# %% validate 6 7
karar compare examples/simulated_cohort.sav --target complication --event yes \
    --models logistic
