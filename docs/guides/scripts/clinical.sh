# %% inspect 3
karar inspect examples/simulated_cohort.sav

# %% describe 3
karar describe examples/simulated_cohort.sav --by complication -o table1.docx

# %% fit 9 10
karar fit examples/simulated_cohort.sav --target complication --missing impute \
    --per age=10 --per bmi=5 --odds-ratio-file table2.docx

# %% spline 12
karar fit examples/simulated_cohort.sav --target complication --missing impute \
    --spline age --at age=50,60,70 --per bmi=5

# %% roc 3 4 6
karar roc examples/simulated_second_hospital.sav --target complication \
    --markers crp,albumin -o markers.docx

# %% develop 9 10
karar fit examples/simulated_cohort.sav --target complication --bootstrap 200 -o model.json

# %% external 4 5 6 10
karar evaluate model.json examples/simulated_second_hospital.sav --net-benefit

# %% update 3
karar calibrate model.json examples/simulated_second_hospital.sav --slope -o updated.json
karar export updated.json -o calculator.html
