# conda env create -f env.yml, from the root of the checkout.
name: action-analysis
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - anywidget>=0.9
  - av>=18
  - datasets>=5
  - filelock>=3.13
  - huggingface_hub>=1
  - ipython>=8
  - jinja2>=3.1
  - jupyterlab>=4
  - markupsafe>=2.1
  - matplotlib-base>=3.10
  - numpy>=2
  - openai>=2.29
  - openpyxl>=3.1
  - pandas>=3
  - papermill>=2.7
  - pillow>=11
  - psutil>=5.9
  - pyarrow>=17
  - pydantic>=2.9
  - pydantic-core>=2.23
  - pylatexenc>=2.10
  - scikit-learn>=1.6
  - scipy>=1.15
  - seaborn>=0.13
  - snowballstemmer>=2.2
  - statsmodels>=0.14
  - threadpoolctl>=3.1
  - tqdm>=4.66
  - traitlets>=5.9
  # Local models. On a machine with an NVIDIA GPU, write pytorch-gpu for pytorch-cpu.
  - pytorch-cpu>=2.6
  - torchvision>=0.21
  - transformers>=5.17
  - accelerate>=1
  - num2words>=0.5.14
  - peft>=0.18
  - distributed>=2025.1
  - pip
  - pip:
      # The package itself. It brings simplemma, genai-prices, and decord or decord2, whichever has a wheel for the machine.
      - -e .
