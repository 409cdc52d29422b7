# %% inspect 3 4
karar inspect examples/simulated_cohort.xlsx

# %% codebook 3
karar inspect examples/simulated_cohort.xlsx -o codebook.xlsx \
    --missing-codes "Weight (kg)=999" --recode "Height (cm)=1700:170" \
    --recode Smoking=1:never,2:former,3:current --recode Diabetes=1:yes,2:no \
    --derive "BMI = round(Weight (kg) / (Height (cm) / 100)^2, 1)" \
    --derive "Complication = if(Course in (Infection, Bleeding), yes, no)" \
    --exclude "Weight (kg),Height (cm),Course"

# %% describe 3
karar describe examples/simulated_cohort.xlsx --codebook codebook.xlsx --by complication \
    -o table1.docx

# %% fit 9 10
karar fit examples/simulated_cohort.xlsx --codebook codebook.xlsx --target complication \
    --missing impute --per age=10 --per bmi=5 --odds-ratio-file table2.docx

# %% spline 12
karar fit examples/simulated_cohort.xlsx --codebook codebook.xlsx --target complication \
    --missing impute --spline age --at age=50,60,70 --per bmi=5

# %% roc 3 4 6
karar roc examples/simulated_second_hospital.sav --target complication \
    --markers crp,albumin -o markers.docx

# %% develop 9 10
karar fit examples/simulated_cohort.xlsx --codebook codebook.xlsx --target complication \
    --bootstrap 200 -o model.json

# %% external 4 5 6 10
karar evaluate model.json examples/simulated_second_hospital.sav --net-benefit

# %% update 2
karar calibrate model.json examples/simulated_second_hospital.sav --slope -o updated.json
karar export updated.json -o calculator.html
